/** A message as it is written. */
export interface NewMessage {
  /** A UUID. */
  readonly id: string;
  readonly topic: string;
  readonly group?: string;
  /** The payload in the module's own versioned format. Keep the text as it is. */
  readonly body: string;
  /** Not to be leased before this moment. */
  readonly at?: Date;
}
/** One relay's hold on one message. It stands until another takes the message or it is settled. */
export interface MessageLease {
  readonly id: string;
  /** A UUID that the relay made for this lease. */
  readonly owner: string;
}
/** A message that a relay now holds. */
export interface LeasedMessage extends Omit<NewMessage, 'at'> {
  /** How many times it has been leased, this time included. */
  readonly attempt: number;
}
/** How an attempt ended. */
export type Settlement = MessageLease &
  (
    | {
        readonly kind: 'handled';
      }
    | {
        readonly kind: 'retry';
        readonly error: string;
        readonly delayMs: number;
      }
    | {
        readonly kind: 'dead';
        readonly error: string;
      }
  );
/** A message that ran out of attempts, as it is kept. */
export interface DeadRow extends Omit<NewMessage, 'at'> {
  readonly attempts: number;
  /** Of its last attempt. */
  readonly error: string;
  readonly diedAt: Date;
}
/** What is in the outbox. */
export interface OutboxCounts {
  /** Messages whose time has come: waiting, being handled, or between two attempts. */
  readonly pending: number;
  /** Messages whose `at` is still ahead. */
  readonly scheduled: number;
  readonly dead: number;
  /** Since when the oldest pending message has been pending. */
  readonly pendingSince?: Date;
}
/** A page of the dead messages, of one topic or of all. */
export interface DeadQuery {
  readonly topic?: string;
  readonly limit: number;
  readonly offset: number;
}
/**
 * Where messages wait, in the database that holds the receipts. A ledger offers it as its `outbox`.
 * Check an implementation with `describeOutboxContract` from `/testing`.
 *
 * A group is a line, in the order of its messages' commits, across topics. Only its first message
 * can be leased, and the cost of a lease must not grow with the messages that wait behind it.
 */
export declare abstract class OutboxTable {
  /** Writes the message in the ledger's transaction in force. With none, it commits by itself. */
  abstract add(message: NewMessage): Promise<void>;
  /**
   * Takes, for `ttlMs`, up to each topic's limit of the messages that have been due longest. A
   * message whose lease has run out is due again. No two calls may take the same message.
   */
  abstract lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage[]>;
  /** Makes each lease that still stands last `ttlMs` from now. */
  abstract renew(leases: readonly MessageLease[], ttlMs: number): Promise<void>;
  /**
   * Ends each lease that still stands, and ignores the others. A handled message is removed and a
   * dead one set aside; both let their group go on.
   */
  abstract settle(settlements: readonly Settlement[]): Promise<void>;
  abstract count(topic?: string): Promise<OutboxCounts>;
  /** The latest to die come first. */
  abstract listDead(query: DeadQuery): Promise<DeadRow[]>;
  /** Adds a dead message again, with its id and no attempts. False if no such message is dead. */
  abstract retry(id: string): Promise<boolean>;
  /** Removes a dead message. False if no such message is dead. */
  abstract discard(id: string): Promise<boolean>;
}
