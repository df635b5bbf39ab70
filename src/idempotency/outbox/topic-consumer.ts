import { causeOf } from '../core/events.js';
import type { LeasedMessage, MessageLease, Settlement } from '../ports/outbox-table.js';
import { readEnvelope } from './envelope.js';
import type { MessageTracer } from './message-tracer.js';
import type { OutboxHandlerOptions, OutboxMessage } from './outbox-handler.js';
import { Postponed } from './postponed.js';
import type { Consumer } from './relay.js';

const DEFAULT_CONCURRENCY = 10;
const DEFAULT_ATTEMPTS = 20;
const FIRST_DELAY_MS = 1000;
const LONGEST_DEFAULT_DELAY_MS = 3_600_000;
const LONGEST_DELAY_MS = 365 * 86_400_000;
const MAX_ERROR_LENGTH = 2000;

/**
 * A process may die before its handler has run, so a last attempt that ends without a word is made
 * again. Not for ever: it may be the message that kills the process.
 */
const SPARE_ATTEMPTS = 3;

export interface Handler extends OutboxHandlerOptions {
  readonly topic: string;
  handle(message: OutboxMessage): Promise<void>;
}

/** Makes one attempt at a message, and decides what becomes of it. */
export class TopicConsumer implements Consumer {
  readonly topic: string;
  readonly concurrency: number;
  private readonly attempts: number;

  constructor(
    private readonly handler: Handler,
    private readonly tracer: MessageTracer,
    private readonly warn: (message: string) => void,
  ) {
    this.topic = handler.topic;
    this.concurrency = handler.concurrency ?? DEFAULT_CONCURRENCY;
    this.attempts = handler.attempts ?? DEFAULT_ATTEMPTS;
  }

  async consume(message: LeasedMessage, lease: MessageLease): Promise<Settlement> {
    const { id, topic, group, attempt, body } = message;
    try {
      if (attempt > this.attempts + SPARE_ATTEMPTS) {
        throw new Error('its last attempts did not end: their processes died or lost the lease');
      }
      const { payload, trace } = readEnvelope(body);
      await this.tracer.continueTrace(trace, message, () =>
        this.handler.handle({ id, topic, group, payload, attempt }),
      );
      return { ...lease, kind: 'handled' };
    } catch (error) {
      return this.fail(message, lease, error);
    }
  }

  private fail({ attempt }: LeasedMessage, lease: MessageLease, cause: unknown): Settlement {
    const error = storableCauseOf(cause);
    if (cause instanceof Postponed)
      return { ...lease, kind: 'retry', error, delayMs: cause.delayMs };
    const isDead = attempt >= this.attempts;
    this.warn(
      `Message ${lease.id} of ${JSON.stringify(this.topic)} ${isDead ? 'is dead after' : 'failed'} ` +
        `attempt ${attempt}: ${JSON.stringify(error)}`,
    );
    if (isDead) return { ...lease, kind: 'dead', error };
    const delayMs = this.ownDelayMs(attempt, cause) ?? defaultDelayMs(attempt);
    return { ...lease, kind: 'retry', error, delayMs };
  }

  private ownDelayMs(attempt: number, cause: unknown): number | undefined {
    try {
      const ms: unknown = this.handler.retryDelayMs?.(attempt, cause);
      if (ms === undefined) return undefined;
      if (typeof ms === 'number' && ms >= 0 && ms <= LONGEST_DELAY_MS) return Math.ceil(ms);
      throw new RangeError('it must give a number of milliseconds, from 0 to a year');
    } catch (error) {
      const which = `The retryDelayMs of ${JSON.stringify(this.topic)}`;
      this.warn(`${which} failed, so the default is used: ${storableCauseOf(error)}`);
      return undefined;
    }
  }
}

function defaultDelayMs(attempt: number): number {
  const ms = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), LONGEST_DEFAULT_DELAY_MS);
  return Math.ceil(ms * (1 - Math.random() / 2));
}

/** A text that the database refuses would fail the whole batch that it is settled with. */
function storableCauseOf(error: unknown): string {
  try {
    return causeOf(error).slice(0, MAX_ERROR_LENGTH).replaceAll('\0', '\uFFFD').toWellFormed();
  } catch {
    return 'a value that is no Error was thrown';
  }
}
