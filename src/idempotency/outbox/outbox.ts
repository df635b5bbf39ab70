import { randomUUID } from 'node:crypto';
import { ownerIn, type WorkContexts } from '../core/work-context.js';
import type { DeadQuery, DeadRow, OutboxCounts, OutboxTable } from '../ports/outbox-table.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { optionProblems } from '../settings/validation.js';
import { AddRules, PageRules, refuse, topicProblems, UUID } from './checks.js';
import { readEnvelope, writeEnvelope } from './envelope.js';
import type { MessageTracer } from './message-tracer.js';

const DEFAULT_PAGE = 50;

/** When a message is handled, and after which others. */
export interface OutboxAddOptions {
  /** Not before this moment. In a group, the later messages wait for it too. */
  readonly at?: Date;
  /** The messages of one group are handled one at a time, in the order of their commits. */
  readonly group?: string;
  /** Whose admins see it if it dies. By default, the tenant of the work that adds it. */
  readonly tenantId?: string;
}

/** A message that ran out of attempts. */
export interface DeadMessage extends Omit<DeadRow, 'body'> {
  readonly payload: unknown;
}

/** @internal */
export interface OutboxParts {
  readonly ledger?: ReceiptLedger;
  readonly contexts: WorkContexts;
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
    const context = this.parts.contexts.current;
    const tenantId = options.tenantId ?? context?.messageTenantId ?? ownerIn(context).tenantId;
    await this.table.add({ id, topic, group, tenantId, body, at });
    this.wakeAfterCommit(topic);
    return id;
  }

  /** Counts the messages of one topic, or of all. It reads each one that it counts. */
  async count(topic?: string, tenantId?: string): Promise<OutboxCounts> {
    if (topic !== undefined) refuse(topicProblems('Outbox.count', topic));
    return this.table.count({ topic, tenantId });
  }

  /** A page of the dead messages, the latest to die first. `limit` is 50 by default, 200 at most. */
  async listDead(query: Partial<DeadQuery> = {}): Promise<DeadMessage[]> {
    refuse(optionProblems('Outbox.listDead', query, PageRules));
    const { id, limit = DEFAULT_PAGE, offset = 0 } = query;
    const rows = await this.table.listDead({ ...query, id: id?.toLowerCase(), limit, offset });
    return rows.map(({ body, ...row }) => ({ ...row, payload: payloadIfReadable(body) }));
  }

  /** Gives a dead message its attempts anew, at the end of its group. False if it isn't dead. */
  async retry(id: string, tenantId?: string): Promise<boolean> {
    const wasDead = UUID.test(id) && (await this.table.retry(id.toLowerCase(), tenantId));
    if (wasDead) this.wakeAfterCommit();
    return wasDead;
  }

  /** Ends the wait of each group's first message. An attempt that is under way is made again. */
  async retryGroups(groups: readonly string[]): Promise<void> {
    if (groups.length === 0) return;
    await this.table.hasten(groups);
    this.wakeAfterCommit();
  }

  /** Removes a dead message for good. False if it isn't dead. */
  async discard(id: string, tenantId?: string): Promise<boolean> {
    return UUID.test(id) && this.table.discard(id.toLowerCase(), tenantId);
  }

  private get table(): OutboxTable {
    const table = this.parts.ledger?.outbox;
    if (table) return table;
    throw new Error(
      "Outbox needs a ledger with an outbox, such as PgLedger, as IdempotencyModule's 'receipts'",
    );
  }

  private wakeAfterCommit(topic?: string): void {
    this.parts.ledger?.afterEnd((committed) => committed && this.parts.wake(topic));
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
