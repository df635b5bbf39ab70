import { Injectable } from '@nestjs/common';
import type { Attempt, KeyUse } from '../core/attempt.js';
import { Engine } from '../core/engine.js';
import { fingerprintOf, generateKey } from '../core/fingerprint.js';
import { Keyring, type Digester } from '../core/keyring.js';
import { NOT_COMPARED, parametersOfValue, type Parameters } from '../core/parameters.js';
import { select } from '../core/policy.js';
import type { Arrival, Policy } from '../core/policy.js';
import type { Refusal } from '../core/refusal.js';
import type { Wait } from '../core/waiting-room.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';

/** Puts what arrives at any entry point into the engine's terms, under its handler's policy. */
@Injectable()
export class Attempts {
  constructor(
    private readonly engine: Engine,
    private readonly keyring: Keyring,
    private readonly settings: ResolvedSettings,
  ) {}

  /** What `compare` makes of an arrival; undefined if it leaves that to the transport. */
  chosenParameters(policy: Policy, arrival: Arrival): Parameters | undefined {
    const { compare, name } = policy;
    if (typeof compare !== 'function') return compare === false ? NOT_COMPARED : undefined;
    const value = select(policy, 'compare', compare, arrival);
    if (value === undefined) {
      throw new TypeError(`${name}: compare() returned undefined. Return null for "no value".`);
    }
    return parametersOfValue(value, `${name}: what compare() returned`);
  }

  create(
    { id, request: { method, path } }: KeyUse,
    parameters: Parameters,
    { ttlMs, secret, steps }: Pick<Policy, 'ttlMs' | 'secret' | 'steps'>,
    wait?: Wait,
  ): Attempt {
    if (steps && secret && !this.keyring.sealer) {
      throw new Error('The steps of secret work are sealed, which needs IDEMPOTENCY_SECRETS');
    }
    const { lockTtl: lockTtlMs, dataTtl } = this.settings.live();
    const request = { method, path, fingerprint: fingerprintOf(parameters, this.keyring.digester) };
    return { id, request, parameters, lockTtlMs, dataTtlMs: ttlMs ?? dataTtl, secret, steps, wait };
  }

  /** A key that was generated before the secrets were rotated stays its request's key. */
  async generateKey(
    { id, request }: KeyUse,
    parameters: Parameters,
    preconditions: readonly string[],
  ): Promise<string | Refusal> {
    if (parameters.body.kind === 'too_large') return { code: 'body_too_large' };
    const keyUnder = (digester: Digester): string =>
      generateKey(id, { ...request, preconditions }, parameters, digester);
    const newest = keyUnder(this.keyring.digester);
    const older = this.keyring.older.map(keyUnder);
    if (older.length === 0) return newest;
    try {
      const used = await this.engine.firstUsed([newest, ...older].map((key) => ({ ...id, key })));
      return used?.key ?? newest;
    } catch {
      return { code: 'store_unavailable' };
    }
  }
}
