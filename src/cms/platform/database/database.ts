import { AsyncLocalStorage } from 'node:async_hooks';
import type { Compilable, CompiledQuery, Kysely, QueryResult } from 'kysely';
import { plain } from './engines/engine.js';
import type { Engine, EngineName, LockMode, Rows, Usage } from './engines/engine.js';
import { createQueryBuilder, onlyReads } from './query-builder.js';
import type { Tables } from './tables.js';
import { callSafely, UnitOfWork, type CommitCallback } from './unit-of-work.js';

export interface TransactionOptions {
  /**
   * Its queries may take minutes, as building an index or deleting a tenant can. On SQLite they run
   * on a worker thread, provided that no transaction around this one has written yet.
   */
  readonly slow?: boolean;
}

/** What the queries of one asynchronous context have in common. */
interface Scope {
  readonly tenant: () => string;
  readonly slow: boolean;
  readonly unit?: UnitOfWork;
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
  private readonly scopes = new AsyncLocalStorage<Scope>();
  private pinging?: Promise<unknown>;

  constructor(private readonly driver: Engine) {
    this.engine = driver.name;
    this.createPool = driver.createPool;
    this.query = createQueryBuilder(driver, (query) => this.execute(query));
  }

  /** Whether reads made here would see rows that are not committed. */
  get hasWritten(): boolean {
    return this.unit?.hasWritten === true;
  }

  /** Whether the current transaction is inside another. */
  get isNested(): boolean {
    return this.unit?.isPart === true;
  }

  private get scope(): Scope {
    return this.scopes.getStore() ?? BACKGROUND;
  }

  private get unit(): UnitOfWork | undefined {
    return this.scope.unit?.current;
  }

  /**
   * Runs `work` outside any transaction, with its queries counted against a tenant's share of the
   * connections. `tenant` is asked at each query, since a request starts before its caller is known.
   */
  forTenant<T>(tenant: () => string, work: () => T): T {
    return this.scopes.run({ tenant, slow: false }, work);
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
   * A write that `work` leaves running fails once the transaction has ended, unless {@link detached}.
   */
  transaction<T>(work: () => Promise<T>, { slow = false }: TransactionOptions = {}): Promise<T> {
    const { tenant, slow: slowAlready } = this.scope;
    const usage: Usage = { tenant: tenant(), slow: slow || slowAlready };
    const within = (unit: UnitOfWork): Promise<T> =>
      this.scopes.run({ tenant, slow: usage.slow, unit }, work);
    return this.unit?.nest(within, usage) ?? new UnitOfWork(this.driver, usage).run(within);
  }

  /** Holds a named lock, across replicas, until the current transaction ends. */
  async lock(name: string, mode: LockMode = 'exclusive'): Promise<void> {
    if (!this.unit) throw new Error('A lock needs a transaction');
    await this.unit.query(this.driver.lockStatement(name, mode));
  }

  /**
   * A write whose result nobody needs. It costs no round trip: it is sent with the transaction's
   * next query or its commit, and fails that one if it fails. So defer only what no caller's input
   * can make fail, and await whatever must hold a lock now.
   */
  defer(query: CompiledQuery | Compilable): void {
    if (!this.unit) throw new Error('A deferred write needs a transaction');
    this.unit.defer('compile' in query ? query.compile() : query);
  }

  /** Resolves once the outermost transaction has ended, either way. Undefined outside one. */
  transactionEnd(): Promise<void> | undefined {
    return this.unit?.whenEnded();
  }

  /**
   * Calls back once the outermost transaction has committed, and only logs what that throws.
   * The transaction resolves when the callback has. Outside one it calls back at once.
   */
  afterCommit(callback: CommitCallback): void {
    if (this.unit) this.unit.onCommit(callback);
    else void callSafely(callback);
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
    const { unit, tenant } = this.scope;
    const rows = unit?.current.hasWritten
      ? unit.current.query(query)
      : this.driver.lookUp(query, { tenant: tenant(), slow: false });
    return rows as Promise<QueryResult<Row>>;
  }

  close(): Promise<void> {
    return this.driver.close();
  }

  private route(query: CompiledQuery): Promise<Rows> {
    const { unit } = this;
    const reads = onlyReads(query);
    if (unit && (unit.hasWritten || !reads)) return unit.query(query);
    const { tenant, slow } = this.scope;
    const usage: Usage = { tenant: tenant(), slow };
    return reads ? this.driver.read(query, usage) : this.driver.write(query, usage);
  }
}
