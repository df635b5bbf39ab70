import type { IdempotencyOptions } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { parseList } from '../platform/config/setting.decorators.js';
import { isEnabled } from '../platform/config/features.js';
import { anonymousOf, contextOf } from '../platform/context/caller-context.js';
import { hasRole } from '../platform/context/roles.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { isRead } from '../platform/http/request.js';
import { InstallSecrets } from '../platform/secrets/install-secrets.js';
import { SettingsModule } from '../settings/settings.module.js';
import { SettingsService } from '../settings/settings.service.js';
import { writeEventOf } from './admin.events.js';
import { AnswerPrivacy } from './answer-privacy.js';
import { ReceiptsModule } from './receipts.module.js';
import { ReplayRedactor } from './replay-redactor.js';

/** All that the idempotency module is told about the CMS. */
export const cmsIdempotencyOptions = {
  imports: [ReceiptsModule, SettingsModule],
  inject: [
    Config,
    InstallSecrets,
    SettingsService,
    Database,
    AnswerPrivacy,
    ReplayRedactor,
    WriteEvents,
  ],
  useFactory: async (
    config: Config,
    secrets: InstallSecrets,
    settings: SettingsService,
    { ledger }: Database,
    privacy: AnswerPrivacy,
    redactor: ReplayRedactor,
    events: WriteEvents,
  ): Promise<IdempotencyOptions> => ({
    caller(request) {
      // Guests share a caller. `AnonymousWrites` lets through only keys that can't be guessed.
      const context = contextOf(request) ?? (isRead(request) ? undefined : anonymousOf(request));
      return context && { tenantId: context.tenantId, userId: context.userId };
    },
    isAdmin: (request) => hasRole(contextOf(request) ?? { roles: [] }, 'admin'),
    mayReadAnswer: (request, owner) => privacy.mayRead(contextOf(request), owner),
    redactReplay: (request, body) => redactor.redact(request, body),
    audit: (event) => events.emit(writeEventOf(event)),
    liveSettings: () => settings.live(),
    // The install's own comes last: records made before the operator set theirs stay readable.
    secrets: [
      ...parseList(config.textOf('IDEMPOTENCY_SECRETS') ?? ''),
      await secrets.get('idempotency'),
    ],
    receipts: ledger,
    // Without the feature no request has a key, and the module only relays the outbox.
    ...(!isEnabled('idempotency', config.get('LYEVE_PLUGINS')) && {
      store: 'memory',
      adminPath: false,
    }),
  }),
};
