import { DELAY_RULE, isDelay } from './checks.js';

/** What a handler is given. */
export interface OutboxMessage<Payload = unknown> {
  /** A UUID, the same on every attempt. Give it to the receiver as its idempotency key. */
  readonly id: string;
  readonly topic: string;
  readonly group?: string;
  /** As it comes back from JSON: a `Date` is text. */
  readonly payload: Payload;
  /** Counts from 1. */
  readonly attempt: number;
}

/** How the messages of one topic are handled. */
export interface OutboxHandlerOptions {
  /** How many messages one process handles at once. Default 10. */
  readonly concurrency?: number;
  /** After how many attempts a failing message is dead. Default 20. */
  readonly attempts?: number;
  /**
   * The milliseconds to wait after a failed attempt, or undefined for the default: a second,
   * doubled each time up to an hour, less a random part of up to half.
   */
  readonly retryDelayMs?: (attempt: number, error: unknown) => number | undefined;
}

/** @internal */
export interface HandlerDeclaration {
  readonly method: string | symbol;
  readonly topic: string;
  readonly options: OutboxHandlerOptions;
}

const DECLARATIONS = Symbol('OutboxHandlers');

/**
 * Makes a method of a provider or controller handle a topic's messages. It runs at least once for
 * each, after the commit and outside any transaction. If it throws, the message is tried again.
 *
 * @example
 * \@OutboxHandler('mail.receipt')
 * send({ id, payload }: OutboxMessage<Receipt>) {
 *   return this.mail.send(payload, { idempotencyKey: id });
 * }
 */
export function OutboxHandler(topic: string, options: OutboxHandlerOptions = {}): MethodDecorator {
  // On the class, since another decorator may replace the method.
  return (target, method) => {
    const others = declaredHandlers(target).filter((d) => d.method !== method || d.topic !== topic);
    Reflect.defineMetadata(DECLARATIONS, [...others, { method, topic, options }], target);
  };
}

/** @internal Those of the object's class, and of the classes that it extends. */
export function declaredHandlers(target: object): readonly HandlerDeclaration[] {
  return (Reflect.getMetadata(DECLARATIONS, target) as HandlerDeclaration[] | undefined) ?? [];
}

/**
 * Thrown by a handler that can't deal with its message yet. The message comes again after
 * `delayMs`. That is not logged, and uses up no attempt.
 */
export class Postponed extends Error {
  constructor(readonly delayMs: number) {
    super('postponed by its handler');
    // A delay that the database refuses would fail the whole batch that it is settled with.
    if (!isDelay(delayMs)) throw new RangeError(`Postponed needs ${DELAY_RULE}`);
  }
}
