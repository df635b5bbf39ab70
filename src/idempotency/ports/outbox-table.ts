/** A message as it is written. */
export interface NewMessage {
  /** A UUID. */
  readonly id: string;
  readonly topic: string;
  readonly group?: string;
  /** The tenant of the work that added it. */
  readonly tenantId: string;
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
    | { readonly kind: 'handled' }
    /** An attempt that was `postponed` is not counted. */
    | { readonly kind: 'retry' | 'postponed'; readonly error: string; readonly delayMs: number }
    /** Its handler did not get to it. It is not counted, and with no delay it keeps its place. */
    | { readonly kind: 'released'; readonly delayMs: number }
    | { readonly kind: 'dead'; readonly error: string }
    /** For unfinished work: it stays, and is never due until it is restarted. */
    | { readonly kind: 'parked'; readonly error: string }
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

/** Narrows messages to one topic, one tenant or both. */
export interface MessageFilter {
  readonly topic?: string;
  readonly tenantId?: string;
}

/** A page of the dead messages. */
export interface DeadQuery extends MessageFilter {
  /** Only this message. */
  readonly id?: string;
  /** Reverses the order. */
  readonly oldestFirst?: boolean;
  readonly limit: number;
  readonly offset: number;
}

/**
 * Where messages wait, in the database that holds the receipts. A ledger offers it as its `outbox`.
 * Check an implementation with `describeOutboxContract` from `/testing`.
 *
 * A group is a line, in the order of its messages' commits, across topics. Only its first message
 * can be leased, and the cost of a lease must not grow with the messages that wait behind it.
 *
 * A message is a suspect once two of its leases have run out, with no `retry` or `postponed`
 * between them or since: it may be what kills the process.
 */
export abstract class OutboxTable {
  /** Writes the message in the ledger's transaction in force. With none, it commits by itself. */
  abstract add(message: NewMessage): Promise<void>;

  /**
   * Takes, for `ttlMs`, up to each topic's limit of the messages that have been due longest. A
   * message whose lease has run out is due again. No two calls may take the same message.
   * It passes over suspects, and takes no more of a topic once those bodies have `maxBytes`.
   */
  abstract lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
    maxBytes: number,
  ): Promise<LeasedMessage[]>;

  /** Takes the suspect of these topics that has been due longest. It must not read the backlog. */
  abstract leaseSuspect(
    topics: readonly string[],
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage | undefined>;

  /** Makes each lease that still stands last `ttlMs` from now. */
  abstract renew(leases: readonly MessageLease[], ttlMs: number): Promise<void>;

  /**
   * Ends each lease that still stands, and ignores the others. A handled message is removed and a
   * dead one set aside; both let their group go on.
   */
  abstract settle(settlements: readonly Settlement[]): Promise<void>;

  abstract count(filter: MessageFilter): Promise<OutboxCounts>;

  /** The latest to die come first. */
  abstract listDead(query: DeadQuery): Promise<DeadRow[]>;

  /** Adds a dead message again, with its id and no attempts. False if no such message is dead. */
  abstract retry(id: string, tenantId?: string): Promise<boolean>;

  /** Removes a dead message. False if no such message is dead. */
  abstract discard(id: string, tenantId?: string): Promise<boolean>;

  /** Makes the first message of each group due now. An attempt that is under way is made again. */
  abstract hasten(groups: readonly string[]): Promise<void>;
}
