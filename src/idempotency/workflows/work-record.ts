import { hash } from 'node:crypto';
import { keyNameOf, stepPrefixOf, withoutStep } from '../core/owner.js';
import type { Receipt, ReceiptStamp } from '../ledger/receipt-ledger.js';
import type { ScopedKey } from '../ports/model.js';
import { WORK_TOPIC_PREFIX } from '../ports/work-table.js';

/** The steps of unfinished work expire at this time, which no TTL reaches. */
export const NEVER = new Date('9999-01-01T00:00:00Z');

/** Work with `steps: true` has no handler, so only a retry resumes it. */
export const STEPS_TOPIC = `${WORK_TOPIC_PREFIX}steps`;

export const topicOf = (workflow: string): string => `${WORK_TOPIC_PREFIX}workflow:${workflow}`;

/** A step's name has no control character, so the module's own records start with one. */
const OWN = '\x1f';

/** The names of the records that are kept beside those of the steps. */
export const RECORDS = {
  /** Written where the work's row would else have no record beside it. */
  start: `${OWN}start`,
  /** The work is being undone. Its answer is what the work ends with. */
  decision: `${OWN}decision`,
  /** An operator has cancelled failed work: what can't be reached any more stays as it is. */
  force: `${OWN}force`,
  failure: (step: string): string => `${OWN}failure:${step}`,
  undo: (step: string): string => `${OWN}undo:${step}`,
};

/** Version 1 of the payload of an unfinished work's row. */
export interface WorkRecord {
  readonly v: 1;
  /** The stored `userId` of its key, or of one of that key's steps. */
  readonly userId: string;
  readonly key: string;
  /** A workflow's own, or the method and path of other work. */
  readonly name: string;
  /** The rest is a workflow's alone. */
  readonly keyspace?: string;
  readonly ttlMs?: number;
  readonly secret?: boolean;
  /** An answer's payload in base64, sealed if there is a secret. */
  readonly arguments?: string;
}

/** A record of a step, as an operator sees it. */
export interface StepEvent {
  readonly name: string;
  readonly state: 'done' | 'failed' | 'undone';
  readonly at: Date;
}

/** The id of the work's row. A migration makes the same in SQL, so it must never change. */
export function workIdOf(id: ScopedKey): string {
  const digest = hash('sha256', [id.tenantId, id.key, stepPrefixOf(id)].join('\n'));
  return digest.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

export function readWorkRecord(tenantId: string, payload: unknown): WorkRecord & { id: ScopedKey } {
  const record = payload as Omit<WorkRecord, 'v'> & { v: unknown };
  if (record.v !== 1)
    throw new Error(`The work has format ${String(record.v)}, and this release reads format 1`);
  return { ...record, v: 1, id: withoutStep({ tenantId, userId: record.userId, key: record.key }) };
}

export function isOwnRecord(name: string): boolean {
  return name.startsWith(OWN);
}

export function isUnfinished({ expiresAt }: Receipt): boolean {
  return expiresAt.getTime() >= NEVER.getTime();
}

/** What has happened to the steps, oldest first. */
export function timelineOf(receipts: readonly ReceiptStamp[]): StepEvent[] {
  const events = receipts.flatMap((receipt): StepEvent[] => {
    const { step = RECORDS.start } = keyNameOf(receipt);
    const at = receipt.createdAt;
    if (!isOwnRecord(step)) return [{ name: step, state: 'done', at }];
    const [, kind, name] = /^.(failure|undo):(.*)/s.exec(step) ?? [];
    return name === undefined ? [] : [{ name, state: kind === 'undo' ? 'undone' : 'failed', at }];
  });
  return events.sort((a, b) => a.at.getTime() - b.at.getTime());
}
