import { createSecretKey } from 'node:crypto';
import { Module } from '@nestjs/common';
import { JwtModule, type JwtModuleOptions } from '@nestjs/jwt';
import { Config } from '../config/config.js';
import { InstallSecrets } from './install-secrets.js';

async function jwtOptions(config: Config, secrets: InstallSecrets): Promise<JwtModuleOptions> {
  const secret = config.get('JWT_SECRET') ?? (await secrets.get('jwt'));
  return {
    // Given text, the library would try to parse it as a public key for every token.
    secret: createSecretKey(Buffer.from(secret)),
    verifyOptions: { algorithms: ['HS256'] },
  };
}

/** Provides `JwtService`. All tokens share one key, so each kind must check its audience. */
@Module({
  imports: [JwtModule.registerAsync({ inject: [Config, InstallSecrets], useFactory: jwtOptions })],
  exports: [JwtModule],
})
export class SigningModule {}
