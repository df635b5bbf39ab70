import { Module, type DynamicModule, type Type } from '@nestjs/common';
import { ApiKeysModule } from '../api-keys/api-keys.module.js';
import { AuditModule } from '../audit/audit.module.js';
import { AuthModule } from '../auth/auth.module.js';
import { CacheModule } from '../cache/cache.module.js';
import { CaptureModule } from '../capture/capture.module.js';
import { ContentTypesModule } from '../content-types/content-types.module.js';
import { ConsoleModule } from '../console/console.module.js';
import { EntriesModule } from '../entries/entries.module.js';
import type { CmsOptions } from '../extensions/cms.options.js';
import { IdempotencyActivityModule } from '../idempotency-activity/idempotency-activity.module.js';
import { MediaModule } from '../media/media.module.js';
import { MediaRecordsModule } from '../media/records/media-records.module.js';
import { MetricsModule } from '../metrics/metrics.module.js';
import { OpenApiModule } from '../openapi/openapi.module.js';
import { OverloadModule } from '../overload/overload.module.js';
import { PermissionsModule } from '../permissions/permissions.module.js';
import { whenEnabled } from '../platform/config/features.js';
import { UnknownRouteModule } from '../platform/http/unknown-route.module.js';
import { PlatformModule } from '../platform/platform.module.js';
import { RateLimitModule } from '../rate-limit/rate-limit.module.js';
import { cmsIdempotencyOptions } from '../receipts/idempotency-options.js';
import { SchemaFilesModule } from '../schema-files/schema-files.module.js';
import { SettingsModule } from '../settings/settings.module.js';
import { SpreadsheetsModule } from '../spreadsheets/spreadsheets.module.js';
import { TenantsModule } from '../tenants/tenants.module.js';
import { UsersModule } from '../users/users.module.js';
import { WebhookResealingModule } from '../webhooks/resealing.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { IdempotencyModule } from '../../idempotency/index.js';
import { RestoreCheck } from './restore-check.js';

@Module({
  imports: [
    PlatformModule,
    // Before the entries' routes, which would take `export` for an id.
    SpreadsheetsModule,
    // Early, since Express tries routes one by one, and these are asked for most.
    EntriesModule,
    IdempotencyModule.forRootAsync(cmsIdempotencyOptions),
    AuthModule,
    UsersModule,
    TenantsModule,
    ApiKeysModule,
    ContentTypesModule,
    PermissionsModule,
    SchemaFilesModule,
    MediaRecordsModule,
    whenEnabled('media', MediaModule),
    SettingsModule,
    whenEnabled('audit', AuditModule),
    whenEnabled('idempotency', IdempotencyActivityModule),
    WebhookResealingModule,
    whenEnabled('webhook', WebhooksModule),
    whenEnabled('cache', CacheModule),
    whenEnabled('request-capture', CaptureModule),
    RateLimitModule,
    OverloadModule,
    MetricsModule,
    OpenApiModule,
    ConsoleModule,
  ],
  providers: [RestoreCheck],
})
class CoreModule {}

/** The root module. Nest adds routes in the order of a class's own imports, but not a dynamic module's. */
export async function createAppModule(options: CmsOptions): Promise<Type> {
  const extensions: DynamicModule[] = [];
  if (Object.keys(options).length > 0) {
    const { ExtensionsModule } = await import('../extensions/extensions.module.js');
    extensions.push(await ExtensionsModule.register(options));
  }
  // The last one matches every path of both APIs.
  @Module({ imports: [CoreModule, ...extensions, UnknownRouteModule] })
  class AppModule {}
  return AppModule;
}
