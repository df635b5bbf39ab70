import type { MessageLease } from './outbox-table.js';

/** The topics of unfinished work start with this, and no message's topic does. */
export const WORK_TOPIC_PREFIX = 'onceward:';

export const WORK_STATES = ['running', 'waiting', 'failed'] as const;

/** An attempt holds it; it awaits its next attempt; or it awaits an operator. */
export type WorkState = (typeof WORK_STATES)[number];

/** Work in steps, as it is written with its first commit. */
export interface NewWork {
  /** A UUID that is the same for every attempt at this work. */
  readonly id: string;
  readonly topic: string;
  readonly tenantId: string;
  /** In the module's own versioned format. Keep the text as it is. */
  readonly body: string;
}

/** Work that has begun and not ended. */
export interface WorkRow extends NewWork {
  /** `running` while a lease on it stands, and `failed` once it has been parked. */
  readonly state: WorkState;
  readonly attempts: number;
  /** Of the last attempt that failed. */
  readonly error?: string;
  /** When its lease or its wait runs out. Absent if it has failed. */
  readonly dueAt?: Date;
  readonly createdAt: Date;
}

/** A page of a tenant's unfinished work. */
export interface WorkQuery {
  readonly tenantId: string;
  readonly id?: string;
  readonly state?: WorkState;
  readonly limit: number;
  readonly offset: number;
}

/** How much of a tenant's work is in one state. */
export interface WorkCount {
  readonly state: WorkState;
  readonly count: number;
  /** When the oldest of it began. */
  readonly since: Date;
}

/**
 * Unfinished work in steps. Each is a message in the ledger's outbox, so the relay resumes it once
 * its lease has run out, and `OutboxTable.renew` and `settle` apply to it. The outbox's counts
 * leave it out. A ledger offers this as its `work`.
 *
 * `hold` and `remove` are fences: they lock the row until the current transaction ends. If the lease
 * is another's, they give false, or fail the commit with an error that `isLockTimeout` knows.
 */
export abstract class WorkTable {
  /** Writes the work in the current transaction, leased to `owner` on its first attempt. */
  abstract add(work: NewWork, owner: string, ttlMs: number): Promise<void>;

  /** Takes the lease from whoever has it, unless the work has failed. Gives the row as it then is. */
  abstract take(lease: MessageLease, ttlMs: number): Promise<WorkRow | undefined>;

  /** Without `owner`, anybody's lease or none will do. With `attempts`, it also sets their count. */
  abstract hold(id: string, owner?: string, attempts?: number): Promise<boolean>;

  /** Without `owner`, anybody's lease or none will do. */
  abstract remove(id: string, owner?: string): Promise<boolean>;

  /** Voids the lease, and makes the work due now with no attempts. False if there is no such work. */
  abstract restart(id: string): Promise<boolean>;

  /** Oldest first. */
  abstract list(query: WorkQuery): Promise<WorkRow[]>;

  /** One for each state that some of the tenant's work is in. */
  abstract count(tenantId: string): Promise<WorkCount[]>;
}
