import { Module } from '@nestjs/common';
import { ApiKeysModule } from '../api-keys/api-keys.module.js';
import { Mailer } from '../mail/mailer.js';
import { SigningModule } from '../platform/secrets/signing.module.js';
import { RateLimitModule } from '../rate-limit/rate-limit.module.js';
import { RolesModule } from '../roles/roles.module.js';
import { UsersModule } from '../users/users.module.js';
import { AccessTokens } from './access-tokens.js';
import { AccessGuard } from './access.guard.js';
import { AnonymousWrites } from './anonymous-writes.js';
import { Authenticator } from './authenticator.js';
import { LinkSender } from './links/link-sender.js';
import { PasswordLinksController } from './links/links.controller.js';
import { PasswordLinksRepository } from './links/links.repository.js';
import { PasswordLinksService } from './links/links.service.js';
import { PasswordsController } from './passwords.controller.js';
import { PasswordsService } from './passwords.service.js';
import { RefreshTokensRepository } from './refresh-tokens.repository.js';
import { SessionsController } from './sessions.controller.js';
import { SessionsService } from './sessions.service.js';
import { SetupNotice } from './setup-notice.js';
import { SetupController } from './setup.controller.js';
import { SetupService } from './setup.service.js';

@Module({
  imports: [SigningModule, UsersModule, ApiKeysModule, RateLimitModule, RolesModule],
  controllers: [SetupController, SessionsController, PasswordsController, PasswordLinksController],
  providers: [
    AccessGuard,
    Authenticator,
    AccessTokens,
    RefreshTokensRepository,
    SessionsService,
    PasswordsService,
    PasswordLinksRepository,
    PasswordLinksService,
    LinkSender,
    Mailer,
    AnonymousWrites,
    SetupService,
    SetupNotice,
  ],
  exports: [Authenticator],
})
export class AuthModule {}
