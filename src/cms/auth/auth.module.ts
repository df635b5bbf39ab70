import { createSecretKey } from 'node:crypto';
import { Module } from '@nestjs/common';
import { JwtModule, type JwtModuleOptions } from '@nestjs/jwt';
import { ApiKeysModule } from '../api-keys/api-keys.module.js';
import { Config } from '../platform/config/config.js';
import { InstallSecrets } from '../platform/secrets/install-secrets.js';
import { RateLimitModule } from '../rate-limit/rate-limit.module.js';
import { RolesModule } from '../roles/roles.module.js';
import { UsersModule } from '../users/users.module.js';
import { AccessTokens } from './access-tokens.js';
import { AccessGuard } from './access.guard.js';
import { Authenticator } from './authenticator.js';
import { PasswordsController } from './passwords.controller.js';
import { PasswordsService } from './passwords.service.js';
import { RefreshTokensRepository } from './refresh-tokens.repository.js';
import { SessionsController } from './sessions.controller.js';
import { SessionsService } from './sessions.service.js';
import { SetupNotice } from './setup-notice.js';
import { SetupController } from './setup.controller.js';
import { SetupService } from './setup.service.js';

async function jwtOptions(config: Config, secrets: InstallSecrets): Promise<JwtModuleOptions> {
  const secret = config.get('JWT_SECRET') ?? (await secrets.get('jwt'));
  return {
    // Given text, the library would try to parse it as a public key for every token.
    secret: createSecretKey(Buffer.from(secret)),
    verifyOptions: { algorithms: ['HS256'] },
  };
}

@Module({
  imports: [
    JwtModule.registerAsync({ inject: [Config, InstallSecrets], useFactory: jwtOptions }),
    UsersModule,
    ApiKeysModule,
    RateLimitModule,
    RolesModule,
  ],
  controllers: [SetupController, SessionsController, PasswordsController],
  providers: [
    AccessGuard,
    Authenticator,
    AccessTokens,
    RefreshTokensRepository,
    SessionsService,
    PasswordsService,
    SetupService,
    SetupNotice,
  ],
  exports: [Authenticator],
})
export class AuthModule {}
