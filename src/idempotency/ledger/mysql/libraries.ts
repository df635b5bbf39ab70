import { refuseOwnSettings, type Pooled } from '../adapters/clients.js';
import { LedgerError } from '../transaction.js';
import type { JoiningPool } from './joining-pool.js';

const unsupported = (library: string): string =>
  `MySqlLedger doesn't support ${library}: use mysql2, TypeORM, Drizzle or Kysely for keyed writes.`;

export const CURES: Pooled['cures'] = {
  driver: "Use ledger.pool in place of mysql2's own pool or connection.",
  Drizzle: 'Make Drizzle with drizzle(ledger.pool).',
  Kysely: 'Give Kysely new MysqlDialect({ pool: ledger.pool.pool }).',
  TypeORM: 'Give TypeORM driver: ledger.driver in place of its address.',
  Knex: unsupported('Knex'),
  MikroORM: unsupported('MikroORM'),
  Prisma: unsupported('Prisma'),
  Sequelize: unsupported('Sequelize'),
};

/** `mysql2` as TypeORM loads it, but every pool that it makes is a view of the ledger's. */
export function driverFor(pool: JoiningPool, given: object): object {
  return {
    createPool(settings: object): object {
      // TypeORM counts on its defaults: without them, large integers lose digits, and an object becomes SQL.
      refuseOwnSettings('TypeORM', settings, {
        ...pool.config,
        ...pool.connectionConfig,
        ...given,
      });
      return {
        getConnection: pool.getConnection.bind(pool),
        query: pool.query.bind(pool),
        // TypeORM also ends its pool between attempts to connect.
        end: (callback?: () => void) => callback?.(),
      };
    },
    createPoolCluster(): never {
      throw new LedgerError(
        "TypeORM uses the ledger's pool, so its option replication would have no effect.",
      );
    },
  };
}
