import type { DeadQuery, DeadRow, OutboxCounts } from '../ports/outbox-table.js';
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
/** Effects that follow a commit and are never lost. It needs a ledger that has an `outbox`. */
export declare class Outbox {
  private readonly parts;
  /**
   * Adds a message for the topic's `@OutboxHandler`, and gives its id. The message exists if and
   * only if the ledger's transaction in force commits; with none, it commits by itself.
   * The payload is kept as JSON, of 1 MiB at most.
   */
  add(topic: string, payload?: unknown, options?: OutboxAddOptions): Promise<string>;
  /** Counts the messages of one topic, or of all. It reads each one that it counts. */
  count(topic?: string): Promise<OutboxCounts>;
  /** A page of the dead messages, the latest to die first. `limit` is 50 by default, 200 at most. */
  listDead(query?: Partial<DeadQuery>): Promise<DeadMessage[]>;
  /** Gives a dead message its attempts anew, at the end of its group. False if it isn't dead. */
  retry(id: string): Promise<boolean>;
  /** Removes a dead message for good. False if it isn't dead. */
  discard(id: string): Promise<boolean>;
  private get table();
  private thenWake;
}
