import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Attempt, KeyUse } from '../core/attempt.js';
import { Engine } from '../core/engine.js';
import { fingerprintOf, generateKey } from '../core/fingerprint.js';
import { Keyring, type Digester } from '../core/keyring.js';
import { idOf, type Owner } from '../core/owner.js';
import { NOT_COMPARED, parametersOfValue, type Parameters } from '../core/parameters.js';
import { identify, select, type Arrival, type Policy } from '../core/policy.js';
import type { Refusal } from '../core/refusal.js';
import { refused } from '../core/result.js';
import type { Wait } from '../core/waiting-room.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { IdempotencyException } from './idempotency.exception.js';
import { takeSnapshot } from './snapshot.js';

/** A call of a handler that takes a value: a mutation's arguments, or a message's payload. */
export interface HandlerCall extends Arrival {
  readonly request: KeyUse['request'];
  /** Keeps its key apart from that of any other handler. */
  readonly operation: string;
  readonly wait?: Wait;
}

/** Builds the engine's `Attempt` from a request, a mutation, a message or a `run`. */
@Injectable()
export class Attempts {
  constructor(
    private readonly engine: Engine,
    private readonly keyring: Keyring,
    private readonly settings: ResolvedSettings,
  ) {}

  /** The attempt of a mutation or a message; undefined if it has no key. Throws a refusal. */
  ofHandlerCall(policy: Policy, call: HandlerCall): Attempt | undefined {
    const identity = identify(policy, call);
    if (!identity) return undefined;
    const { owner, key = '', refusal } = identity;
    const use = { id: idOf({ ...owner, operation: call.operation }, key), request: call.request };
    if (refusal) {
      this.engine.report(use, refused(refusal));
      throw new IdempotencyException(refusal);
    }
    // Through a snapshot, since a scalar or a deserializer may have made what JSON can't hold.
    const what = `${policy.name}: its input, unless compare() picks from it,`;
    const parameters =
      this.chosenParameters(policy, call) ??
      parametersOfValue(JSON.parse(takeSnapshot(call.subject, what)), what);
    return this.create(use, { ...parameters, headers: call.headers }, policy, call.wait);
  }

  /** For `steps: true` where no key came: its steps are undone and listed as they are with one. */
  ofStepsWithoutKey(
    policy: Policy,
    request: KeyUse['request'],
    owner: () => Owner,
  ): Attempt | undefined {
    if (!policy.steps) return undefined;
    const use = { id: idOf(owner(), randomUUID()), request };
    return { ...this.create(use, NOT_COMPARED, policy), hasNoRepeats: true };
  }

  /** The parameters that the option `compare` selects; undefined if the whole input is compared. */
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

const KEY_IN_FORCE = Symbol('idempotency key');

interface Carrier {
  [KEY_IN_FORCE]?: string;
}

/** Keeps the key for `@IdempotencyKey()`, on the request, RPC context or GraphQL info of one call. */
export function putKeyInForce(carrier: object, key: string): void {
  (carrier as Carrier)[KEY_IN_FORCE] = key;
}

export function keyInForce(carrier: unknown): string | undefined {
  return (carrier as Carrier | undefined)?.[KEY_IN_FORCE];
}

const MAX_WAIT_SECONDS = 30;
const WAIT_PREFERENCE = /(?:^|,)\s*wait\s*=\s*"?(\d+)"?\s*(?:[,;]|$)/i;

/** How long `Prefer: wait=N` (RFC 7240) lets a repeat wait for the first request. */
export function preferredWait(
  { headers }: Pick<IncomingMessage, 'headers'>,
  isGone?: () => boolean,
): Wait | undefined {
  if (headers.prefer === undefined) return undefined;
  const seconds = Number(WAIT_PREFERENCE.exec(String(headers.prefer))?.[1] ?? 0);
  return seconds > 0 ? { ms: Math.min(seconds, MAX_WAIT_SECONDS) * 1000, isGone } : undefined;
}
