import { randomUUID } from 'node:crypto';
import type { DeadQuery, DeadRow, OutboxCounts, OutboxTable } from '../ports/outbox-table.js';
import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import { optionProblems } from '../settings/validation.js';
import { AddRules, PageRules, refuse, topicProblems } from './checks.js';
import { readEnvelope, writeEnvelope } from './envelope.js';
import type { MessageTracer } from './message-tracer.js';

const DEFAULT_PAGE = 50;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** When a message is handled, and after which others. */
export interface OutboxAddOptions {
  /** Not before this moment. In a group, the later messages wait for it too. */
  readonly at?: Date;
  /** The messages of one group are handled one at a time, in the order of their commits. */
  readonly group?: string;
}

/** A message that ran out of attempts. */
export interface DeadMessage extends Omit<DeadRow, 'body'> {
  readonly payload: unknown;
}

/** @internal */
export interface OutboxParts {
  readonly ledger?: Pick<ReceiptLedger, 'outbox' | 'transactionEnd'>;
  readonly tracer: MessageTracer;
  readonly wake: (topic?: string) => void;
}

/** Effects that follow a commit and are never lost. It needs a ledger that has an `outbox`. */
export class Outbox {
  /** @internal */
  constructor(private readonly parts: OutboxParts) {}

  /**
   * Adds a message for the topic's `@OutboxHandler`, and gives its id. The message exists if and
   * only if the ledger's transaction in force commits; with none, it commits by itself.
   * The payload is kept as JSON, of 1 MiB at most.
   */
  async add(topic: string, payload?: unknown, options: OutboxAddOptions = {}): Promise<string> {
    refuse(topicProblems('Outbox.add', topic));
    refuse(optionProblems('Outbox.add', options, AddRules));
    const { at, group } = options;
    const id = randomUUID();
    const body = writeEnvelope(topic, { payload, trace: this.parts.tracer.activeTrace() });
    await this.thenWake(topic, () => this.table.add({ id, topic, group, body, at }));
    return id;
  }

  /** Counts the messages of one topic, or of all. It reads each one that it counts. */
  async count(topic?: string): Promise<OutboxCounts> {
    if (topic !== undefined) refuse(topicProblems('Outbox.count', topic));
    return this.table.count(topic);
  }

  /** A page of the dead messages, the latest to die first. `limit` is 50 by default, 200 at most. */
  async listDead(query: Partial<DeadQuery> = {}): Promise<DeadMessage[]> {
    refuse(optionProblems('Outbox.listDead', query, PageRules));
    const { topic, limit = DEFAULT_PAGE, offset = 0 } = query;
    const rows = await this.table.listDead({ topic, limit, offset });
    return rows.map(({ body, ...row }) => ({ ...row, payload: payloadIfReadable(body) }));
  }

  /** Gives a dead message its attempts anew, at the end of its group. False if it isn't dead. */
  async retry(id: string): Promise<boolean> {
    return UUID.test(id) && this.thenWake(undefined, () => this.table.retry(id.toLowerCase()));
  }

  /** Removes a dead message for good. False if it isn't dead. */
  async discard(id: string): Promise<boolean> {
    return UUID.test(id) && this.table.discard(id.toLowerCase());
  }

  private get table(): OutboxTable {
    const table = this.parts.ledger?.outbox;
    if (table) return table;
    throw new Error(
      "Outbox needs a ledger with an outbox, such as PgLedger, as IdempotencyModule's 'receipts'",
    );
  }

  private async thenWake<T>(topic: string | undefined, write: () => Promise<T>): Promise<T> {
    const { ledger, wake } = this.parts;
    const end = ledger?.transactionEnd?.();
    const result = await write();
    void Promise.resolve(end).then(() => wake(topic));
    return result;
  }
}

/** A message may be dead because it can't be read, as its error then says. It is still listed. */
function payloadIfReadable(body: string): unknown {
  try {
    return readEnvelope(body).payload;
  } catch {
    return undefined;
  }
}
