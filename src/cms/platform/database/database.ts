import { AsyncLocalStorage } from 'node:async_hooks';
import type { CompiledQuery, Kysely, QueryResult } from 'kysely';
import type { Engine, EngineName, LockMode, Rows } from './engines/engine.js';
import { createQueryBuilder, onlyReads } from './query-builder.js';
import type { Tables } from './tables.js';
import { UnitOfWork } from './unit-of-work.js';

export interface TransactionOptions {
  /** Its queries may take minutes, as building an index or deleting a tenant can. */
  readonly slow?: boolean;
}

/** The database, on either engine. */
export class Database {
  /** The query builder. Each query joins the transaction that it is run under, if any. */
  readonly query: Kysely<Tables>;
  readonly engine: EngineName;
  private readonly units = new AsyncLocalStorage<UnitOfWork | undefined>();

  constructor(private readonly driver: Engine) {
    this.engine = driver.name;
    this.query = createQueryBuilder(driver, (query) => this.execute(query));
  }

  /** Whether reads made here would see rows that are not committed. */
  get hasWritten(): boolean {
    return this.unit?.hasWritten === true;
  }

  private get unit(): UnitOfWork | undefined {
    return this.units.getStore()?.current;
  }

  /**
   * Commits what `work` writes if it resolves, and undoes it if not. Inside another transaction it
   * is a savepoint. A failed query fails its transaction even if caught, so catch outside this call.
   *
   * It begins at the first write, `forUpdate()` or {@link lock}. Earlier reads hold nothing.
   * A write that `work` leaves running fails once the transaction has ended, unless {@link detached}.
   */
  transaction<T>(work: () => Promise<T>, { slow = false }: TransactionOptions = {}): Promise<T> {
    const within = (unit: UnitOfWork): Promise<T> => this.units.run(unit, work);
    return this.unit?.nest(within, slow) ?? new UnitOfWork(this.driver, slow).run(within);
  }

  /** Holds a named lock, across replicas, until the current transaction ends. */
  async lock(name: string, mode: LockMode = 'exclusive'): Promise<void> {
    if (!this.unit) throw new Error('A lock needs a transaction');
    await this.unit.query(this.driver.lockStatement(name, mode));
  }

  /** Resolves once the outermost transaction has ended, either way. Undefined outside one. */
  transactionEnd(): Promise<void> | undefined {
    return this.unit?.whenEnded();
  }

  /**
   * Calls back once the outermost transaction has committed, and only logs what that throws.
   * Outside a transaction it calls back at once.
   */
  afterCommit(callback: () => void): void {
    if (this.unit) this.unit.onCommit(callback);
    else callback();
  }

  /** Runs `work` apart from the current transaction. One that has written must not wait for it. */
  detached<T>(work: () => T): T {
    return this.units.run(undefined, work);
  }

  /** Runs a compiled query, without the promises that the builder would wrap around it. */
  execute<Row>(query: CompiledQuery<Row>): Promise<QueryResult<Row>> {
    return this.route(query) as Promise<QueryResult<Row>>;
  }

  close(): Promise<void> {
    return this.driver.close();
  }

  private route(query: CompiledQuery): Promise<Rows> {
    const { unit } = this;
    if (onlyReads(query)) return unit?.hasWritten ? unit.query(query) : this.driver.read(query);
    return unit ? unit.query(query) : this.driver.write(query);
  }
}
