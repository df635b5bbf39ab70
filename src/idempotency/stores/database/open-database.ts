import { causeOf } from '../../core/events.js';
import type { StoreChoice, StoreLogger, StoreSettings } from '../store-choice.js';
import { DatabaseStore } from './database-store.js';

const CANT = "IDEMPOTENCY_STORE=database can't be used";

export async function openDatabase(
  { ledger, storeTimeoutMs }: StoreSettings,
  logger: StoreLogger,
): Promise<StoreChoice> {
  let store: DatabaseStore | undefined;
  try {
    if (ledger?.openStore) return { kind: 'chosen', store: await ledger.openStore(storeTimeoutMs) };
    const database = await ledger?.storeDatabase?.();
    if (!database) {
      const lack = ledger
        ? 'this ledger offers none'
        : 'there is no ledger: set `receipts` to a PgLedger';
      const problem = `it keeps keys in the ledger's PostgreSQL, and ${lack}`;
      return { kind: 'failed', problem: `${CANT}: ${problem}` };
    }
    store = new DatabaseStore(database, storeTimeoutMs, (error) =>
      logger.warn(`Expired idempotency keys were not purged: ${causeOf(error)}`),
    );
    await store.ping();
    return { kind: 'chosen', store };
  } catch (error) {
    await store?.close();
    return { kind: 'failed', problem: `${CANT}: ${causeOf(error)}` };
  }
}
