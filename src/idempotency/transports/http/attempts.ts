import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import type { Attempt } from '../../core/attempt.js';
import { Engine } from '../../core/engine.js';
import { fingerprintOf, generateKey } from '../../core/fingerprint.js';
import { Keyring, type Digester } from '../../core/keyring.js';
import type { Caller } from '../../ports/model.js';
import type { ComparableBody, Parameters } from '../../core/parameters.js';
import type { Refusal } from '../../core/refusal.js';
import type { LiveValues } from '../../settings/resolved-settings.js';
import type { RoutePolicy } from './route-policy.js';

/** A write that honours keys, before its body has been looked at. */
export interface KeyedWrite {
  readonly request: Request;
  readonly caller: Caller;
  readonly policy: RoutePolicy;
  readonly live: LiveValues;
}

export function targetOf({ originalUrl }: Request): { path: string; query: string } {
  const mark = originalUrl.indexOf('?');
  if (mark === -1) return { path: originalUrl, query: '' };
  return { path: originalUrl.slice(0, mark), query: originalUrl.slice(mark + 1) };
}

/** Describes an HTTP request in the engine's terms. */
@Injectable()
export class Attempts {
  constructor(
    private readonly engine: Engine,
    private readonly keyring: Keyring,
  ) {}

  withKey(
    { request, caller, policy, live }: KeyedWrite,
    body: ComparableBody,
    key: string,
  ): Attempt {
    const { path, query } = targetOf(request);
    const parameters: Parameters = { query, body };
    const fingerprint = fingerprintOf(parameters, this.keyring.digester);
    return {
      id: { tenantId: caller.tenantId, userId: caller.userId, key },
      request: { method: request.method, path, fingerprint },
      parameters,
      lockTtlMs: live.lockTtl,
      dataTtlMs: policy.ttlMs ?? live.dataTtl,
      secret: policy.secret,
    };
  }

  /** A key that was generated before the secrets were rotated stays its request's key. */
  async generateKey(
    { request, caller }: KeyedWrite,
    body: ComparableBody,
  ): Promise<string | Refusal> {
    if (body.kind === 'too_large') return { code: 'body_too_large' };
    const { path, query } = targetOf(request);
    const endpoint = { method: request.method, path };
    const keyUnder = (digester: Digester): string =>
      generateKey(caller, endpoint, { query, body }, digester);
    const newest = keyUnder(this.keyring.digester);
    const older = this.keyring.older.map(keyUnder);
    if (older.length === 0) return newest;
    try {
      const used = await this.engine.firstUsed(
        [newest, ...older].map((key) => ({ ...caller, key })),
      );
      return used?.key ?? newest;
    } catch {
      return { code: 'store_unavailable' };
    }
  }
}
