import { randomUUID } from 'node:crypto';
import { Injectable, UnauthorizedException } from '@nestjs/common';
import { JwtService, TokenExpiredError } from '@nestjs/jwt';
import { Config } from '../platform/config/config.js';
import type { Api } from '../platform/server/listeners.js';

/** A token says only who: roles and tenant are looked up, so that a change needs no new token. */
@Injectable()
export class AccessTokens {
  readonly lifetimeSeconds: number;

  constructor(
    private readonly jwt: JwtService,
    config: Config,
  ) {
    this.lifetimeSeconds = config.get('JWT_EXPIRY_SECS');
  }

  issue(userId: string, apis: Api[]): string {
    const options = { subject: userId, audience: apis, expiresIn: this.lifetimeSeconds };
    return this.jwt.sign({ jti: randomUUID() }, options);
  }

  /** Gives the user's id. */
  verify(token: string, api: Api): string {
    try {
      return this.jwt.verify<{ sub: string }>(token, { audience: api }).sub;
    } catch (error) {
      const fault =
        error instanceof TokenExpiredError ? 'has expired' : 'is not valid for this API';
      throw new UnauthorizedException(`the token ${fault}`);
    }
  }
}
