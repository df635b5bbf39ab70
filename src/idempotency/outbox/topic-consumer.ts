import { causeOf, type Reporter } from '../core/events.js';
import type { WorkContexts } from '../core/work-context.js';
import type { LeasedMessage, MessageLease, Settlement } from '../ports/outbox-table.js';
import { PermanentError } from '../transports/permanent-error.js';
import { DELAY_RULE, isDelay } from './checks.js';
import { readEnvelope } from './envelope.js';
import type { Consumer } from './lane.js';
import type { MessageTracer } from './message-tracer.js';
import { Postponed, type OutboxHandlerOptions, type OutboxMessage } from './outbox-handler.js';

const DEFAULT_CONCURRENCY = 10;
const DEFAULT_ATTEMPTS = 20;
const FIRST_DELAY_MS = 1000;
const LONGEST_DEFAULT_DELAY_MS = 3_600_000;
const MAX_ERROR_LENGTH = 2000;

/**
 * A process may die before its handler has run, so a last attempt that ends without a word is made
 * again. Not for ever: it may be the message that kills the process.
 */
const SPARE_ATTEMPTS = 3;

export interface Handler extends OutboxHandlerOptions {
  readonly topic: string;
  handle(message: OutboxMessage, tenantId: string): Promise<void>;
  /** Only for unfinished work, which is never dead: keeps it for an operator, and says so. */
  park?(message: LeasedMessage, settlement: Settlement): Promise<void>;
}

/** When something that has failed is tried again, and when it is given up. */
export class RetryPolicy {
  readonly attempts: number;

  constructor(
    private readonly name: string,
    private readonly options: OutboxHandlerOptions,
    private readonly warn: (message: string) => void,
  ) {
    this.attempts = options.attempts ?? DEFAULT_ATTEMPTS;
  }

  /** Undefined after the last attempt. */
  delayAfter(attempt: number, cause: unknown): number | undefined {
    if (attempt >= this.attempts || cause instanceof PermanentError) return undefined;
    try {
      const ms: unknown = this.options.retryDelayMs?.(attempt, cause) ?? defaultDelayMs(attempt);
      if (isDelay(ms)) return Math.ceil(ms);
      throw new RangeError(`it must give ${DELAY_RULE}`);
    } catch (error) {
      const which = `The retryDelayMs of ${JSON.stringify(this.name)}`;
      this.warn(`${which} failed, so the default is used: ${storableCauseOf(error)}`);
      return defaultDelayMs(attempt);
    }
  }
}

/** Makes one attempt at a message, and decides what becomes of it. */
export class TopicConsumer implements Consumer {
  readonly topic: string;
  readonly concurrency: number;
  private readonly retries: RetryPolicy;

  constructor(
    private readonly handler: Handler,
    private readonly tracer: MessageTracer,
    private readonly contexts: WorkContexts,
    private readonly reporter: Pick<Reporter, 'warn' | 'emit'>,
  ) {
    this.topic = handler.topic;
    this.concurrency = handler.concurrency ?? DEFAULT_CONCURRENCY;
    this.retries = new RetryPolicy(handler.topic, handler, (message) => reporter.warn(message));
  }

  async consume(message: LeasedMessage, lease: MessageLease): Promise<Settlement> {
    const { id, topic, group, tenantId, attempt, body } = message;
    try {
      if (attempt > this.retries.attempts + SPARE_ATTEMPTS) {
        throw new Error('its last attempts did not end: their processes died or lost the lease');
      }
      const { payload, trace } = readEnvelope(body);
      const handle = (): Promise<void> =>
        this.handler.handle({ id, topic, group, payload, attempt }, tenantId);
      await this.contexts.enter({ messageTenantId: tenantId }, () =>
        this.tracer.continueTrace(trace, message, handle),
      );
      return { ...lease, kind: 'handled' };
    } catch (error) {
      return this.fail(message, lease, error);
    }
  }

  private async fail(
    message: LeasedMessage,
    lease: MessageLease,
    cause: unknown,
  ): Promise<Settlement> {
    const { handler } = this;
    const { id, topic, tenantId, attempt } = message;
    const error = storableCauseOf(cause);
    if (cause instanceof Postponed) {
      // Work is postponed before any of its code has run, which does not clear a suspect.
      const kind = handler.park ? 'released' : 'postponed';
      return { ...lease, kind, error, delayMs: cause.delayMs };
    }
    const delayMs = this.retries.delayAfter(attempt, cause);
    this.reporter.warn(
      `Message ${lease.id} of ${JSON.stringify(this.topic)} ${delayMs === undefined ? 'is dead after' : 'failed'} ` +
        `attempt ${attempt}: ${JSON.stringify(error)}`,
    );
    if (delayMs !== undefined) return { ...lease, kind: 'retry', error, delayMs };
    if (!handler.park) {
      this.reporter.emit({ type: 'message', id, topic, tenantId, state: 'dead' });
      return { ...lease, kind: 'dead', error };
    }
    const parked: Settlement = { ...lease, kind: 'parked', error };
    // If the database is away, the relay keeps trying to settle it.
    await handler.park(message, parked).catch(() => undefined);
    return parked;
  }
}

function defaultDelayMs(attempt: number): number {
  const ms = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), LONGEST_DEFAULT_DELAY_MS);
  return Math.ceil(ms * (1 - Math.random() / 2));
}

/** A text that the database refuses would fail the whole batch that it is settled with. */
export function storableCauseOf(error: unknown): string {
  try {
    return causeOf(error).slice(0, MAX_ERROR_LENGTH).replaceAll('\0', '\uFFFD').toWellFormed();
  } catch {
    return 'a value that is no Error was thrown';
  }
}
