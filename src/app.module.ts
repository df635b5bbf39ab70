import { Module } from '@nestjs/common';
import { ApiKeysModule } from './cms/api-keys/api-keys.module.js';
import { AuditModule } from './cms/audit/audit.module.js';
import { AuthModule } from './cms/auth/auth.module.js';
import { ContentTypesModule } from './cms/content-types/content-types.module.js';
import { ConsoleModule } from './cms/console/console.module.js';
import { IdempotencyActivityModule } from './cms/idempotency-activity/idempotency-activity.module.js';
import { MetricsModule } from './cms/metrics/metrics.module.js';
import { OpenApiModule } from './cms/openapi/openapi.module.js';
import { OverloadModule } from './cms/overload/overload.module.js';
import { whenEnabled } from './cms/platform/config/features.js';
import { UnknownRouteModule } from './cms/platform/http/unknown-route.module.js';
import { PlatformModule } from './cms/platform/platform.module.js';
import { RateLimitModule } from './cms/rate-limit/rate-limit.module.js';
import { cmsIdempotencyOptions } from './cms/receipts/idempotency-options.js';
import { SettingsModule } from './cms/settings/settings.module.js';
import { TenantsModule } from './cms/tenants/tenants.module.js';
import { UsersModule } from './cms/users/users.module.js';
import { IdempotencyModule } from './idempotency/index.js';

@Module({
  imports: [
    PlatformModule,
    whenEnabled('idempotency', IdempotencyModule.forRootAsync(cmsIdempotencyOptions)),
    AuthModule,
    UsersModule,
    TenantsModule,
    ApiKeysModule,
    ContentTypesModule,
    SettingsModule,
    whenEnabled('audit', AuditModule),
    whenEnabled('idempotency', IdempotencyActivityModule),
    RateLimitModule,
    OverloadModule,
    MetricsModule,
    OpenApiModule,
    ConsoleModule,
    // Last, since it matches every path of both APIs.
    UnknownRouteModule,
  ],
})
export class AppModule {}
