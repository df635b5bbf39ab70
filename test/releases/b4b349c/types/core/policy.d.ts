import type { Caller } from '../ports/model.js';
import { type KeyReading } from './key.js';
import { type Owner } from './owner.js';
import type { Refusal } from './refusal.js';
/** A host's function of what arrived: a request, a mutation's arguments or a message's payload. */
export type Selector = (subject: unknown, context: unknown) => unknown;
/** What a handler's decorator and the module's options ask for. */
export interface Policy {
  /** The handler as `Class.method`, for messages. */
  readonly name: string;
  /** `listed` follows `IDEMPOTENCY_AUTO_METHODS`. */
  readonly keys: 'listed' | 'optional' | 'required' | 'ignored';
  /** Whether its own decorator shows that it counts on keys, so that going without is a fault. */
  readonly expectsKey?: boolean;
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
/** What a transport knows of something that has arrived. */
export interface Arrival {
  readonly subject: unknown;
  readonly context?: unknown;
  readonly caller: Caller | undefined;
  /** The key in the place where the transport has one, such as a header. */
  readonly sentKey: KeyReading;
  /** A read needs no key, and may lack whatever a selector looks at. */
  readonly isRead?: boolean;
  /** Whether a key is derived when there is none. */
  readonly generates?: boolean;
}
/** Whose key an arrival has. Without `key` or `refusal`, the key is still to be generated. */
export interface Identity {
  readonly owner: Owner;
  readonly key?: string;
  readonly refusal?: Refusal;
}
/** Whether a key could be anybody's. If not, it is ignored. */
export declare function hasOwner({ scope, guests }: Policy, caller: Caller | undefined): boolean;
/** Undefined if the arrival goes through as if the module were absent. Throws what a selector does. */
export declare function identify(policy: Policy, arrival: Arrival): Identity | undefined;
/** Whose a `run` is inside an arrival that has no key: the same as if it had one. */
export declare function ownerWithoutKey(policy: Policy, arrival: Omit<Arrival, 'sentKey'>): Owner;
/** Calls a selector of the host's, which must answer at once. */
export declare function select(
  { name }: Policy,
  option: string,
  selector: Selector,
  { subject, context }: Pick<Arrival, 'subject' | 'context'>,
): unknown;
