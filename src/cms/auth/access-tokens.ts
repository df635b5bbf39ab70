import { randomUUID } from 'node:crypto';
import { Injectable, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { LRUCache } from 'lru-cache';
import { Config } from '../platform/config/config.js';
import type { Api } from '../platform/server/listeners.js';
import type { Account } from '../users/users.repository.js';

/** A token says only who: roles and tenant are looked up, so that a change needs no new token. */
export interface AccessToken {
  readonly userId: string;
  /** A token that names no session is one of its own. */
  readonly sessionId: string;
  /** False for a token for the Content API alone, and for one from before sessions had ids. */
  readonly namesSession: boolean;
  /** That of the user's revocations, when it was issued. */
  readonly generation: number;
  readonly apis: readonly Api[];
  /** In milliseconds. */
  readonly expiresAt: number;
}

interface Claims {
  readonly sub: string;
  readonly aud: Api[];
  readonly exp: number;
  readonly jti: string;
  readonly sid?: string;
  readonly gen?: number;
}

const notValid = (): Error => new UnauthorizedException('the token is not valid for this API');

@Injectable()
export class AccessTokens {
  readonly lifetimeSeconds: number;
  /** Holds only what the signature vouches for, so it never delays a revocation. */
  private readonly verified = new LRUCache<string, AccessToken>({ max: 10_000 });

  constructor(
    private readonly jwt: JwtService,
    config: Config,
  ) {
    this.lifetimeSeconds = config.get('JWT_EXPIRY_SECS');
  }

  issue({ user, revocations }: Account, apis: Api[], sessionId?: string): string {
    const options = { subject: user.id, audience: apis, expiresIn: this.lifetimeSeconds };
    const claims = { jti: randomUUID(), sid: sessionId, gen: revocations.generation };
    return this.jwt.sign(claims, options);
  }

  verify(text: string, api: Api, { evenIfExpired = false } = {}): AccessToken {
    const token = this.verified.get(text) ?? this.checkSignature(text);
    if (token.expiresAt <= Date.now() && !evenIfExpired) {
      throw new UnauthorizedException('the token has expired');
    }
    if (!token.apis.includes(api)) throw notValid();
    return token;
  }

  private checkSignature(text: string): AccessToken {
    const { sub, aud, exp, jti, sid, gen = 0 } = this.claimsOf(text);
    const token = {
      userId: sub,
      sessionId: sid ?? jti,
      namesSession: sid !== undefined,
      generation: gen,
      apis: [aud].flat(),
      expiresAt: exp * 1000,
    };
    this.verified.set(text, token);
    return token;
  }

  private claimsOf(text: string): Claims {
    try {
      return this.jwt.verify<Claims>(text, { ignoreExpiration: true });
    } catch {
      throw notValid();
    }
  }
}
