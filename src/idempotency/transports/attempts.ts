import { Injectable } from '@nestjs/common';
import type { Attempt, KeyUse } from '../core/attempt.js';
import { Engine } from '../core/engine.js';
import { Reporter } from '../core/events.js';
import { fingerprintOf, generateKey } from '../core/fingerprint.js';
import { Keyring, type Digester } from '../core/keyring.js';
import { NOT_COMPARED, parametersOfValue, type Parameters } from '../core/parameters.js';
import { hasOwner, identify, select } from '../core/policy.js';
import type { Arrival, Identity, Policy } from '../core/policy.js';
import type { Refusal } from '../core/refusal.js';
import type { Wait } from '../core/waiting-room.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';

/** Puts what arrives at any entry point into the engine's terms, under its handler's policy. */
@Injectable()
export class Attempts {
  private readonly unprotected = new WeakSet<Policy>();

  constructor(
    private readonly engine: Engine,
    private readonly keyring: Keyring,
    private readonly settings: ResolvedSettings,
    private readonly reporter: Reporter,
  ) {}

  identify(policy: Policy, arrival: Arrival): Identity | undefined {
    if (hasOwner(policy, arrival.caller)) return identify(policy, arrival);
    if (policy.expectsKey && !arrival.isRead && !this.unprotected.has(policy)) {
      this.unprotected.add(policy);
      this.reporter.error(
        `${policy.name} ran unprotected, as it does for every request with no caller. Give its ` +
          '@Idempotent() a scope, or guests: true, or sign the caller in with a guard.',
      );
    }
    return undefined;
  }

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
    ifMatch: string | undefined,
  ): Promise<string | Refusal> {
    if (parameters.body.kind === 'too_large') return { code: 'body_too_large' };
    const keyUnder = (digester: Digester): string =>
      generateKey(id, { ...request, ifMatch }, parameters, digester);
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
