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
export declare function OutboxHandler(
  topic: string,
  options?: OutboxHandlerOptions,
): MethodDecorator;
