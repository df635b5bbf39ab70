import type { StoredAnswer } from '../ports/model.js';
import type { Receipt } from '../ports/receipt-ledger.js';
import type { Attempt } from './attempt.js';
import type { Finish } from './lock-manager.js';

export function receiptOf(
  { id, request, dataTtlMs }: Attempt,
  { status, payload }: StoredAnswer,
  expiresAt = new Date(Date.now() + dataTtlMs),
): Receipt {
  const { tenantId, userId, key } = id;
  const { method, path, fingerprint } = request;
  const createdAt = new Date();
  return {
    tenantId,
    userId,
    key,
    method,
    path,
    fingerprint,
    status,
    payload,
    createdAt,
    expiresAt,
  };
}

/** What the store keeps of a receipt, until the same expiry. */
export function finishOf(receipt: Receipt): Finish {
  const { method, path, fingerprint, status, payload, expiresAt } = receipt;
  return {
    request: { method, path, fingerprint },
    answer: { status, payload },
    ttlMs: Math.max(1, expiresAt.getTime() - Date.now()),
    hasReceipt: true,
  };
}
