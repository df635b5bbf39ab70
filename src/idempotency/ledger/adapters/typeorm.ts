import pg from 'pg';
import { LedgerError } from '../transaction.js';

/** What TypeORM uses of a pool. */
type DriverPool = Pick<pg.Pool, 'connect' | 'query' | 'on' | 'end'>;

/** `pg` as TypeORM loads it, but every pool that it makes is a view of the ledger's. */
export function driverFor(pool: pg.Pool): object {
  function Pool(config: Record<string, unknown>): DriverPool {
    refuseOwnSettings(config, pool.options as unknown as Record<string, unknown>);
    const listeners: ((error: Error) => void)[] = [];
    return {
      connect: pool.connect.bind(pool),
      query: pool.query.bind(pool),
      on(event: 'error', listener: (error: Error) => void) {
        listeners.push(listener);
        return pool.on(event, listener);
      },
      // TypeORM also ends its pool between attempts to connect.
      end(callback?: () => void) {
        for (const listener of listeners) pool.off('error', listener);
        callback?.();
        return Promise.resolve();
      },
    } as DriverPool;
  }
  return { Pool, defaults: pg.defaults, types: pg.types };
}

/** TypeORM's own address, pool size or replicas would be ignored. */
function refuseOwnSettings(given: Record<string, unknown>, actual: Record<string, unknown>): void {
  const url = String(actual.connectionString);
  // TypeORM passes the parts of its `url` beside the whole.
  const parts =
    given.connectionString === url ? ['host', 'port', 'user', 'password', 'database'] : [];
  const ignored = Object.keys(given).filter(
    (name) =>
      given[name] !== undefined &&
      !parts.includes(name) &&
      JSON.stringify(given[name]) !== JSON.stringify(actual[name]),
  );
  if (ignored.length === 0) return;
  throw new LedgerError(
    "With ledger.driver, TypeORM uses the ledger's pool, so these connection settings of its own " +
      `would have no effect: ${ignored.join(', ')}. Give them to PgLedger instead.`,
  );
}
