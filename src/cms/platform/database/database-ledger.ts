import { EPOCH_MILLISECONDS, POSTGRES, SqlLedger, SQLITE } from '../../../idempotency/index.js';
import type { StatementKind, StoreDatabase } from '../../../idempotency/index.js';
import { isDatabaseFault } from './database.error.js';
import type { Engine, Rows, Session, Statement, Usage } from './engines/engine.js';

declare module './tables.js' {
  interface Tables {
    /** The columns that the CMS reads by itself. Times are milliseconds since the epoch. */
    receipts: { tenant_id: string; idempotency_key: string; user_id: string; expires_at: number };
  }
}

/** A claim would wait for SQLite's one writer, which the request that holds the key may have. */
const NEEDS_POSTGRESQL =
  'it needs PostgreSQL, and DATABASE_URL names SQLite. Use memory, with which receipts still ' +
  'make each write commit once';

/** The CMS's transactions, receipts and outbox, on the module's ledger and either engine. */
export class DatabaseLedger extends SqlLedger {
  constructor(
    private readonly engine: Engine,
    private readonly usage: () => Usage,
  ) {
    super({
      dialect: engine.name === 'sqlite' ? SQLITE : POSTGRES,
      receiptTime: EPOCH_MILLISECONDS,
    });
  }

  /** Runs a statement in the current transaction, or by itself if there is none. */
  run(statement: Statement, failsAlone: boolean): Promise<Rows> {
    const alone = (): Promise<Rows> => this.queryAlone(statement, 'write');
    return this.join((transaction) => transaction.query(statement), alone, { failsAlone });
  }

  /** Messages that still wait are left to their handlers, which find nothing to do. */
  async deleteTenant(tenantId: string): Promise<void> {
    const sql = this.engine.name === 'sqlite' ? 'tenant_id = ?' : 'tenant_id = $1';
    for (const table of ['receipts', 'outbox_dead']) {
      await this.run(
        { sql: `delete from ${table} where ${sql}`, parameters: [tenantId], slow: true },
        false,
      );
    }
  }

  override storeDatabase(): Promise<StoreDatabase> {
    const { createPool } = this.engine;
    return createPool
      ? Promise.resolve({ keysTable: 'idempotency_keys', receiptsTable: 'receipts', createPool })
      : Promise.reject(new Error(NEEDS_POSTGRESQL));
  }

  protected connect(): Promise<Session> {
    return this.engine.begin(this.usage());
  }

  protected queryAlone(statement: Statement, kind: StatementKind): Promise<Rows> {
    const { tenant, slow } = this.usage();
    if (kind === 'write') return this.engine.write(statement, { tenant, slow });
    if (kind === 'scan') return this.engine.read(statement, { tenant, slow: true });
    return this.engine.lookUp(statement, { tenant, slow: false });
  }

  protected isContention(error: unknown): boolean {
    return isDatabaseFault(error, 'lock_timeout');
  }
}
