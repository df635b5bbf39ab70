import type { Transaction } from '../transaction.js';
import type { SqlResult, SqlStatement } from './sql.js';

/**
 * A connection in a transaction, which it keeps until `commit` or `rollback`. The statements
 * `ahead` run first, in the same round trip where the driver allows. If one fails, so does the call.
 */
export interface SqlConnection {
  query(statement: SqlStatement, ahead: readonly SqlStatement[]): Promise<SqlResult>;
  /** Gives the connection back, also when it rejects. */
  commit(ahead: readonly SqlStatement[]): Promise<void>;
  /** Gives the connection back. Never rejects: close a connection that can't roll back. */
  rollback(): Promise<void>;
  /** False if the transaction has only read so far. */
  hasWritten?(): Promise<boolean>;
}

/** A statement with no parameters. */
export function plain(sql: string): SqlStatement {
  return { sql, parameters: [] };
}

/**
 * A transaction that saves round trips. Savepoints, and writes whose result nobody needs, are held
 * back, and travel with the next query or with the commit.
 */
export class SqlTransaction<
  Connection extends SqlConnection = SqlConnection,
> implements Transaction {
  private connection?: Promise<Connection>;
  private deferred: SqlStatement[] = [];

  constructor(private readonly connect: () => Promise<Connection>) {}

  get deferredCount(): number {
    return this.deferred.length;
  }

  defer(statement: SqlStatement): void {
    this.deferred.push(statement);
  }

  query(statement: SqlStatement): Promise<SqlResult> {
    return this.send((connection, ahead) => connection.query(statement, ahead));
  }

  /** Hands the connection to `run`, which must send the statements `ahead` first. */
  async send<R>(run: (connection: Connection, ahead: SqlStatement[]) => Promise<R>): Promise<R> {
    const connection = await (this.connection ??= this.connect());
    return run(connection, this.deferred.splice(0));
  }

  savepoint(name: string): void {
    this.defer(plain(`savepoint ${name}`));
  }

  release(name: string): void {
    this.defer(plain(`release savepoint ${name}`));
  }

  async rollbackTo(name: string): Promise<void> {
    const unsent = this.deferred.findIndex(({ sql }) => sql === `savepoint ${name}`);
    this.deferred.length = Math.max(0, unsent);
    if (unsent !== -1) return;
    await this.query(plain(`rollback to savepoint ${name}`));
    this.release(name);
  }

  async commit(): Promise<void> {
    while (this.deferred.at(-1)?.sql.startsWith('release savepoint')) this.deferred.pop();
    if (!this.connection && this.deferred.length === 0) return;
    await this.send((connection, ahead) => connection.commit(ahead));
  }

  async rollback(): Promise<void> {
    const connection = await this.connection?.catch(() => undefined);
    await connection?.rollback();
  }

  async hasWritten(): Promise<boolean> {
    const isWrite = ({ sql, calls }: SqlStatement): boolean =>
      calls !== undefined || /^(?:insert|update|delete|with)\b/i.test(sql);
    return this.deferred.some(isWrite) || ((await this.connection)?.hasWritten?.() ?? true);
  }
}
