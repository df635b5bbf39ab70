import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { causeOf, type Reporter } from './events.js';

const BATCH_SIZE = 500;
const PAUSE_BETWEEN_BATCHES_MS = 10;
const SHORTEST_INTERVAL_MS = 1000;
const LONGEST_INTERVAL_MS = 10_000;

/** Removes expired receipts in batches small enough to hold up no write. */
export class ReceiptPurger {
  private timer?: NodeJS.Timeout;
  private batch?: Promise<void>;
  private stopped = false;

  constructor(
    private readonly ledger: ReceiptLedger,
    private readonly dataTtlMs: () => number,
    private readonly reporter: Reporter,
  ) {}

  start(): void {
    this.schedule(Math.min(Math.max(this.dataTtlMs(), SHORTEST_INTERVAL_MS), LONGEST_INTERVAL_MS));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.batch;
  }

  private schedule(delayMs: number): void {
    if (this.stopped) return;
    this.timer = setTimeout(() => {
      this.batch = this.purgeBatch();
    }, delayMs).unref();
  }

  private async purgeBatch(): Promise<void> {
    try {
      const purged = await this.ledger.purge(BATCH_SIZE);
      if (purged >= BATCH_SIZE) {
        this.schedule(PAUSE_BETWEEN_BATCHES_MS);
        return;
      }
    } catch (error) {
      this.reporter.warn(`Expired receipts were not purged: ${causeOf(error)}`);
    }
    this.start();
  }
}
