import { withoutStep } from '../core/owner.js';
import type { KeyRecord } from '../ports/idempotency-store.js';
import type { Receipt } from '../ports/receipt-ledger.js';

export interface ShownKey extends KeyRecord {
  readonly steps: Receipt[];
}

/**
 * The uses of one key, newest first, each with its steps. A receipt stands in for a key that
 * the store has lost, and a step for one that was released half done.
 */
export function mergeRecords(stored: KeyRecord[], receipts: Receipt[]): ShownKey[] {
  const records = new Map(stored.map((record) => [record.userId, record]));
  const steps = new Map<string, Receipt[]>();
  for (const receipt of receipts.toSorted((a, b) => Number(a.createdAt) - Number(b.createdAt))) {
    const { userId } = withoutStep(receipt);
    if (userId !== receipt.userId) steps.set(userId, [...(steps.get(userId) ?? []), receipt]);
    else if (!records.has(userId)) records.set(userId, finished(receipt));
  }
  for (const [userId, [first]] of steps) {
    if (first && !records.has(userId)) records.set(userId, { ...unfinished(first), userId });
  }
  return Array.from(records, ([userId, record]) => ({
    ...record,
    steps: steps.get(userId) ?? [],
  })).sort((a, b) => b.createdAt - a.createdAt);
}

function finished(receipt: Receipt): KeyRecord {
  const { status, payload } = receipt;
  return { ...unfinished(receipt), status, answer: { status, payload } };
}

function unfinished(receipt: Receipt): KeyRecord {
  const { tenantId, userId, key, method, path } = receipt;
  const times = { createdAt: receipt.createdAt.getTime(), expiresAt: receipt.expiresAt.getTime() };
  return { tenantId, userId, key, method, path, replayCount: 0, ...times };
}
