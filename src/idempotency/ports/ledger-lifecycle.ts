import type { ReceiptLedger } from './receipt-ledger.js';

/** A symbol, so that no method of a host's own ledger is taken for it. */
export const LIFECYCLE = Symbol.for('onceward.ledger.lifecycle');

/** How the module starts and stops a ledger that owns its connections. */
export interface LedgerLifecycle {
  /** `providers` are the instances of the application's providers. */
  start(providers: readonly unknown[]): Promise<void>;
  stop(): Promise<void>;
}

export function lifecycleOf(ledger: ReceiptLedger | undefined): LedgerLifecycle | undefined {
  return (ledger as { [LIFECYCLE]?: LedgerLifecycle } | undefined)?.[LIFECYCLE];
}
