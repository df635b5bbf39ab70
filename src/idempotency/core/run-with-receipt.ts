import type { Answer } from './answer-codec.js';
import type { Route } from './route-outcome.js';
import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';

export type Commit =
  | { readonly kind: 'committed'; readonly receipt: Receipt }
  | { readonly kind: 'route_failed'; readonly status: number }
  /** Another transaction has this key's receipt, or a lock that the route needs. */
  | { readonly kind: 'contended' }
  /** It may or may not have committed. */
  | { readonly kind: 'ledger_failed'; readonly error: unknown };

/** Rejecting is the only way to make a ledger roll back; this carries what to do afterwards. */
class Rollback extends Error {
  constructor(readonly next: () => Commit | Promise<Commit>) {
    super('The transaction of an idempotent request is rolled back');
  }
}

/** Runs a route so that its writes and its receipt commit together, or not at all. */
export function runWithReceipt(
  ledger: ReceiptLedger,
  route: Route,
  receiptFor: (answer: Answer) => Receipt,
): Promise<Commit> {
  const fence = async (answer: Answer): Promise<Commit> => {
    const receipt = receiptFor(answer);
    if (await ledger.insert(receipt)) return { kind: 'committed', receipt };
    throw new Rollback(() => ({ kind: 'contended' }));
  };

  return transact(ledger, async () => {
    const outcome = await route();
    if (outcome.error !== undefined && ledger.isLockTimeout(outcome.error)) {
      throw new Rollback(() => ({ kind: 'contended' }));
    }
    if (outcome.kind === 'failed') {
      throw new Rollback(() => ({ kind: 'route_failed', status: outcome.status }));
    }
    // A refusal of the route's keeps none of its writes, but is an answer all the same.
    if (outcome.answer.status >= 400) {
      throw new Rollback(() => transact(ledger, () => fence(outcome.answer)));
    }
    return fence(outcome.answer);
  });
}

async function transact(ledger: ReceiptLedger, work: () => Promise<Commit>): Promise<Commit> {
  try {
    return await ledger.transaction(work);
  } catch (error) {
    if (error instanceof Rollback) return error.next();
    return ledger.isLockTimeout(error) ? { kind: 'contended' } : { kind: 'ledger_failed', error };
  }
}
