import { AsyncLocalStorage } from 'node:async_hooks';
import { Logger } from '@nestjs/common';
import type { Compilable, CompiledQuery, Kysely, QueryResult } from 'kysely';
import { DatabaseLedger } from './database-ledger.js';
import { plain } from './engines/engine.js';
import type { Engine, EngineName, LockMode, Rows, Statement, Usage } from './engines/engine.js';
import { createQueryBuilder, onlyReads } from './query-builder.js';
import type { Tables } from './tables.js';

export interface TransactionOptions {
  /**
   * Its queries may take minutes, as building an index or deleting a tenant can. On SQLite they run
   * on a worker thread, provided that no transaction around this one has written yet.
   */
  readonly slow?: boolean;
}

/** Whose share of the connections the running code uses, and for what. */
interface Scope {
  readonly tenant: () => string;
  readonly slow: boolean;
  /** Whether the code has asked for a transaction, and is not just in its request's. */
  readonly isAtomic?: boolean;
}

/** The work of no request: the boot, and timers. */
const BACKGROUND: Scope = { tenant: () => 'background', slow: false };

/** Of a table, so that it fails where the schema is gone. */
const PING = plain('select name from migrations limit 1');

/** The database, on either engine. */
export class Database {
  /** The query builder. Each query joins the transaction that it is run under, if any. */
  readonly query: Kysely<Tables>;
  readonly engine: EngineName;
  readonly createPool: Engine['createPool'];
  /** Its transactions, which are also those of keyed requests. */
  readonly ledger: DatabaseLedger;
  private readonly logger = new Logger('Database');
  private readonly scopes = new AsyncLocalStorage<Scope>();
  private pinging?: Promise<unknown>;

  constructor(private readonly driver: Engine) {
    this.engine = driver.name;
    this.createPool = driver.createPool;
    this.ledger = new DatabaseLedger(driver, () => this.usage);
    this.query = createQueryBuilder(driver, (query) => this.execute(query));
  }

  /** Whether reads made here would see rows that are not committed. */
  get hasWritten(): boolean {
    return this.ledger.hasBegun;
  }

  private get scope(): Scope {
    return this.scopes.getStore() ?? BACKGROUND;
  }

  private get usage(): Usage {
    const { tenant, slow } = this.scope;
    return { tenant: tenant(), slow };
  }

  /**
   * Runs `work` outside any transaction, with its queries counted against a tenant's share of the
   * connections. `tenant` is asked at each query, since a request starts before its caller is known.
   */
  forTenant<T>(tenant: () => string, work: () => T): T {
    const run = (): T => this.scopes.run({ tenant, slow: false }, work);
    return this.ledger.inTransaction ? this.ledger.leave(run) : run();
  }

  /**
   * Marks reads whose cost grows with the data. Few run at once, and on SQLite they run on worker
   * threads. In a transaction that has written they are that transaction's, like any other query.
   */
  scan<T>(reads: () => Promise<T>): Promise<T> {
    return this.scopes.run({ ...this.scope, slow: true }, reads);
  }

  /** Resolves if the database answers. It waits behind no other query. */
  async ping(): Promise<void> {
    await (this.pinging ??= this.driver.probe(PING).finally(() => (this.pinging = undefined)));
  }

  /**
   * Commits what `work` writes if it resolves, and undoes it if not. Inside another transaction it
   * is a savepoint. A failed query fails its transaction even if caught, so catch outside this call.
   *
   * It begins at the first write, `forUpdate()` or {@link lock}. Earlier reads hold nothing.
   * A write that `work` leaves running fails after a rollback, unless {@link detached}.
   */
  transaction<T>(work: () => Promise<T>, { slow = false }: TransactionOptions = {}): Promise<T> {
    const { tenant, slow: slowAlready } = this.scope;
    const scope = { tenant, slow: slow || slowAlready, isAtomic: true };
    return this.scopes.run(scope, () => this.ledger.transaction(work));
  }

  /** Runs `work` in a transaction and undoes it, to learn what it would give or throw. */
  async rollingBack<T>(work: () => Promise<T>): Promise<T> {
    const rollback = new Error('Rolled back on purpose');
    let result: T | undefined;
    await this.transaction(async () => {
      result = await work();
      throw rollback;
    }).catch((error: unknown) => {
      if (error !== rollback) throw error;
    });
    return result as T;
  }

  /** Holds a named lock, across replicas, until the current transaction ends. */
  async lock(name: string, mode: LockMode = 'exclusive'): Promise<void> {
    if (!this.ledger.inTransaction) throw new Error('A lock needs a transaction');
    await this.ledger.run(this.inScope(this.driver.lockStatement(name, mode)), false);
  }

  /**
   * A write whose result nobody needs. It costs no round trip: it is sent with the transaction's
   * next query or its commit, and fails that one if it fails. So defer only what no caller's input
   * can make fail, and await whatever must hold a lock now.
   */
  defer(query: CompiledQuery | Compilable): void {
    this.ledger.defer(this.inScope('compile' in query ? query.compile() : query));
  }

  /** Resolves once the outermost transaction has ended, either way. Undefined outside one. */
  transactionEnd(): Promise<void> | undefined {
    return this.ledger.transactionEnd();
  }

  /**
   * Calls back once the outermost transaction has committed, and only logs what that throws.
   * The transaction resolves when the callback has. Outside one it calls back at once.
   */
  afterCommit(callback: () => unknown): void {
    this.ledger.afterEnd(async (committed) => {
      try {
        if (committed) await callback();
      } catch (error) {
        this.logger.error(error);
      }
    });
  }

  /** Runs `work` apart from the current transaction. One that has written must not wait for it. */
  detached<T>(work: () => T): T {
    return this.forTenant(this.scope.tenant, work);
  }

  /** Runs a compiled query, without the promises that the builder would wrap around it. */
  execute<Row>(query: CompiledQuery<Row>): Promise<QueryResult<Row>> {
    return this.route(query) as Promise<QueryResult<Row>>;
  }

  /**
   * As `execute`, for a read that an index leads straight to its few rows. Outside a transaction
   * that has written, it shares its round trip with the tenant's other look-ups.
   */
  lookUp<Row>(query: CompiledQuery<Row>): Promise<QueryResult<Row>> {
    const rows = this.hasWritten
      ? this.route(query)
      : this.driver.lookUp(query, { tenant: this.scope.tenant(), slow: false });
    return rows as Promise<QueryResult<Row>>;
  }

  close(): Promise<void> {
    return this.driver.close();
  }

  private route(query: CompiledQuery): Promise<Rows> {
    const reads = onlyReads(query);
    if (reads && !this.hasWritten) return this.driver.read(query, this.usage);
    if (!this.ledger.inTransaction) return this.driver.write(query, this.usage);
    // A key must not change what a write does, so one that would commit alone also fails alone.
    return this.ledger.run(this.inScope(query), !reads && !this.scope.isAtomic);
  }

  private inScope({ sql, parameters }: Statement): Statement {
    return { sql, parameters, slow: this.scope.slow };
  }
}
