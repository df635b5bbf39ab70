import { types } from 'node:util';
import type { Caller } from '../ports/model.js';
import { checkedName, readKeyValue, type KeyReading } from './key.js';
import { NOBODY, type Owner } from './owner.js';
import type { Refusal } from './refusal.js';

/** A host's function of what arrived: a request, a mutation's arguments or a message's payload. */
export type Selector = (subject: unknown, context: unknown) => unknown;

/** What a handler's decorator and the module's options ask for. */
export interface Policy {
  /** The handler as `Class.method`, for messages. */
  readonly name: string;
  /** `listed` follows `IDEMPOTENCY_AUTO_METHODS`. */
  readonly keys: 'listed' | 'optional' | 'required' | 'ignored';
  /** Set where the decorator gives `key`: its sender can't pick a new one after a 4xx. */
  readonly releasesOn4xx?: boolean;
  readonly secret: boolean;
  readonly ttlMs?: number;
  readonly key?: Selector;
  readonly scope?: string | Selector;
  readonly guests?: boolean;
  readonly compare?: false | 'whole' | Selector;
  readonly retryOn?: readonly number[];
  readonly commitOn?: readonly number[];
  readonly steps?: boolean;
}

/** A request, a mutation or a message, as its transport describes it. */
export interface Arrival {
  readonly subject: unknown;
  readonly context?: unknown;
  readonly caller: Caller | undefined;
  /** Whether somebody is signed in, although `caller` can't say who. */
  readonly hasUnknownUser?: boolean;
  /** The values of the headers that choose a tenant or an API version. */
  readonly headers?: string;
  /** The key in the place where the transport has one, such as a header. */
  readonly sentKey: KeyReading;
  /** A read needs no key, and may lack whatever a selector looks at. */
  readonly isRead?: boolean;
  /** Whether a key is derived when there is none. */
  readonly generates?: boolean;
}

/** An arrival's key and its owner. Without `key` or `refusal`, the key is still to be generated. */
export interface Identity {
  readonly owner: Owner;
  readonly key?: string;
  readonly refusal?: Refusal;
}

/** As long as a UUID's 128 bits in base64: a guest's key is the only secret that they have. */
const MIN_GUEST_KEY_LENGTH = 22;

/** Undefined if the arrival goes through as if the module were absent. Throws what a selector does. */
export function identify(policy: Policy, arrival: Arrival): Identity | undefined {
  try {
    return identityOf(policy, arrival);
  } catch (error) {
    if (arrival.isRead) return undefined;
    throw error;
  }
}

function identityOf(policy: Policy, arrival: Arrival): Identity | undefined {
  const { caller, isRead = false, generates = false } = arrival;
  const isGuest = !caller && policy.scope === undefined;
  const fallback = caller ?? NOBODY;

  if (isGuest && !policy.guests) {
    refuseIfUnprotected(policy, arrival);
    return undefined;
  }

  const reading = readKeyOf(policy, arrival);
  if (reading.kind === 'bad') return { owner: fallback, refusal: { code: reading.code } };
  if (reading.kind === 'none') {
    if (isRead) return undefined;
    if (policy.keys === 'required') return { owner: fallback, refusal: { code: 'key_required' } };
    // A generated key would give one guest the answer to another's equal request.
    return generates && !isGuest ? { owner: scoped(policy, arrival, fallback) } : undefined;
  }
  if (isGuest && Array.from(reading.key).length < MIN_GUEST_KEY_LENGTH) {
    return { owner: fallback, refusal: { code: 'key_invalid' } };
  }
  return { owner: scoped(policy, arrival, fallback), key: reading.key };
}

/** A key that is nobody's can't be honoured. Only an anonymous call of a plain route may ignore it. */
function refuseIfUnprotected(policy: Policy, arrival: Arrival): void {
  const { hasUnknownUser = false, generates = false, isRead = false } = arrival;
  if (isRead || (policy.keys === 'listed' && !hasUnknownUser)) return;
  const needsKey = policy.keys === 'required' || (generates && hasUnknownUser);
  if (!needsKey && readKeyOf(policy, arrival).kind === 'none') return;
  const cause = hasUnknownUser ? 'request.user has no id, sub or userId' : 'nobody is signed in';
  throw new Error(
    `${policy.name} did not run, because its idempotency key would belong to nobody: ${cause}. ` +
      'Give IdempotencyModule.forRoot() a caller(request) that says who it is, or give the ' +
      "handler's @Idempotent() a scope, or guests: true.",
  );
}

/** The owner of a `run` inside an arrival that has no key, which is the same as with a key. */
export function ownerWithoutKey(policy: Policy, arrival: Omit<Arrival, 'sentKey'>): Owner {
  return scoped(policy, arrival, arrival.caller ?? NOBODY);
}

/** Calls one of the host's selectors, which must be synchronous. */
export function select(
  { name }: Policy,
  option: string,
  selector: Selector,
  { subject, context }: Pick<Arrival, 'subject' | 'context'>,
): unknown {
  const value = selector(subject, context);
  if (!types.isPromise(value)) return value;
  value.catch(() => undefined);
  throw new TypeError(`${name}: ${option}() must return its value, not a promise`);
}

function readKeyOf(policy: Policy, arrival: Arrival): KeyReading {
  return policy.key ? readKeyValue(select(policy, 'key', policy.key, arrival)) : arrival.sentKey;
}

function scoped(policy: Policy, arrival: Omit<Arrival, 'sentKey'>, caller: Caller): Owner {
  const { scope, name } = policy;
  if (scope === undefined) return caller;
  const value = typeof scope === 'string' ? scope : select(policy, 'scope', scope, arrival);
  return { tenantId: caller.tenantId, userId: '', scope: checkedName(value, `${name}: its scope`) };
}
