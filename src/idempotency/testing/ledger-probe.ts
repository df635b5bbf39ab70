import { randomUUID } from 'node:crypto';
import type { Receipt, ReceiptLedger, ReceiptSelector } from '../ledger/receipt-ledger.js';

export const HOUR_MS = 3_600_000;

/** A ledger under test, with two tenants and two users that no other test has. */
export class LedgerProbe {
  readonly userId = randomUUID();
  readonly otherUserId = randomUUID();

  constructor(
    readonly ledger: ReceiptLedger,
    readonly tenantId: string,
    readonly otherTenantId: string,
  ) {}

  receipt(changes: Partial<Receipt> = {}): Receipt {
    return {
      tenantId: this.tenantId,
      userId: this.userId,
      key: 'key',
      method: 'POST',
      path: '/orders',
      fingerprint: '1...digest',
      status: 201,
      payload: Buffer.from('answer'),
      createdAt: new Date(),
      expiresAt: new Date(Date.now() + HOUR_MS),
      ...changes,
    };
  }

  /** False if the key is taken, whether `insert` says so or the commit fails. */
  commit(changes: Partial<Receipt> = {}): Promise<boolean> {
    const { ledger } = this;
    return ledger
      .transaction(() => ledger.insert(this.receipt(changes)))
      .catch((error: unknown) =>
        ledger.isLockTimeout(error) ? false : Promise.reject(error as Error),
      );
  }

  /** The statuses of the receipts for a key, which the tests use to tell receipts apart. */
  async statuses(selector: Partial<ReceiptSelector> = {}): Promise<number[]> {
    const found = await this.ledger.find({ tenantId: this.tenantId, key: 'key', ...selector });
    return found.map(({ status }) => status).sort();
  }
}

export type LedgerCases = Record<string, (probe: LedgerProbe) => Promise<void>>;

/** A promise, and the way to resolve it. */
export function signal(): [happened: Promise<void>, fire: () => void] {
  let fire = (): void => undefined;
  const happened = new Promise<void>((resolve) => (fire = resolve));
  return [happened, fire];
}

/** Makes `write` in a transaction's context once that has rolled back, and gives its outcome. */
export async function afterRollback(
  ledger: ReceiptLedger,
  write: () => PromiseLike<unknown>,
): Promise<unknown> {
  const [rolledBack, proceed] = signal();
  let lateWrite: Promise<unknown> = Promise.resolve();
  await ledger
    .transaction(() => {
      lateWrite = rolledBack.then(async () => await write());
      return Promise.reject(new Error('the route timed out'));
    })
    .catch(() => undefined);
  proceed();
  return lateWrite;
}
