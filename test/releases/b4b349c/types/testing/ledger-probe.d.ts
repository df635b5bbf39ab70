import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';
export declare const HOUR_MS = 3600000;
/** A ledger under test, with two tenants and two users that no other test has. */
export declare class LedgerProbe {
  readonly ledger: ReceiptLedger;
  readonly tenantId: string;
  readonly otherTenantId: string;
  readonly userId: `${string}-${string}-${string}-${string}-${string}`;
  readonly otherUserId: `${string}-${string}-${string}-${string}-${string}`;
  constructor(ledger: ReceiptLedger, tenantId: string, otherTenantId: string);
  receipt(changes?: Partial<Receipt>): Receipt;
  commit(changes?: Partial<Receipt>): Promise<boolean>;
  /** The statuses of the receipts for a key, which the tests use to tell receipts apart. */
  statuses(selector?: Partial<Receipt>): Promise<number[]>;
}
export type LedgerCases = Record<string, (probe: LedgerProbe) => Promise<void>>;
/** A promise, and the way to resolve it. */
export declare function signal(): [happened: Promise<void>, fire: () => void];
/** Makes `write` in a transaction's context once that has rolled back, and gives its outcome. */
export declare function afterRollback(
  ledger: ReceiptLedger,
  write: () => PromiseLike<unknown>,
): Promise<unknown>;
