import { EventEmitter } from 'node:events';
import mysql, { type Pool, type PoolConnection, type PoolOptions } from 'mysql2';
import type { Pool as PromisePool } from 'mysql2/promise';
import type { Joinable } from '../pooled/joinable.js';
import { JoiningClient } from './joining-client.js';
import { MySqlLentClient, type Lender } from './lent-client.js';
import type { MySqlConnection, MySqlUnit } from './mysql-connection.js';
import { ReopeningPool } from './pools.js';
import { QueryCall, type Callback, type Direct, type Method } from './query-call.js';

/** A pool with the callbacks of `mysql2`'s that, in a transaction, lends out that transaction's connection. */
export class JoiningPool extends EventEmitter implements Lender {
  readonly config: PoolOptions & { connectionConfig: object };
  readonly connectionConfig: object;
  readonly escape: Pool['escape'];
  readonly escapeId: Pool['escapeId'];
  readonly format: Pool['format'];
  serverStatus?: number;
  storedFunctions: readonly string[] = [];
  private readonly plain: ReopeningPool;
  private readonly clients = new WeakMap<object, JoiningClient>();

  constructor(
    config: PoolOptions,
    readonly ledger: Joinable<MySqlConnection>,
    tablePrefix: string,
  ) {
    super();
    this.plain = new ReopeningPool(
      config,
      (work) => ledger.detached(work),
      (pool) => {
        for (const event of ['connection', 'acquire', 'enqueue', 'release']) {
          pool.on(event, (connection: PoolConnection) => this.announce(event, connection));
        }
        // After the application's listeners, whose settings are no one holder's.
        pool.on('connection', (connection) =>
          this.clients.set(connection, new JoiningClient(connection, this, tablePrefix)),
        );
      },
    );
    const first = this.plain.current;
    this.config = first.config as typeof this.config;
    this.connectionConfig = this.config.connectionConfig;
    this.escape = first.escape.bind(first);
    this.escapeId = first.escapeId.bind(first);
    this.format = first.format.bind(first);
  }

  promise(): PromisePool {
    return (mysql as unknown as { Pool: { prototype: Pool } }).Pool.prototype.promise.call(this);
  }

  getConnection(callback: Callback): void {
    const { unit } = this.ledger;
    if (unit) process.nextTick(callback, null, this.lend(unit).asConnection());
    else this.plain.current.getConnection(callback);
  }

  releaseConnection(connection: PoolConnection): void {
    connection.release();
  }

  query(...args: unknown[]): unknown {
    return this.call('query', args);
  }

  execute(...args: unknown[]): unknown {
    return this.call('execute', args);
  }

  /** Libraries end their pool when they shut down. The module needs it longer, and closes it. */
  end(callback?: () => void): void {
    void (this.ledger.applications > 0 ? Promise.resolve() : this.close()).then(() => callback?.());
  }

  close(): Promise<void> {
    return this.plain.close();
  }

  /** Whether this is one of its connections, or the promise API around one. */
  has(given: unknown): boolean {
    const object = Object(given) as { connection?: object };
    return this.clients.has(object.connection ?? object);
  }

  /** A release in one request may be the cause, and a listener's query is not that request's. */
  announce(event: string, connection?: PoolConnection): void {
    if (event === 'connection') this.serverStatus = (connection as Partial<Lender>).serverStatus;
    if (this.listenerCount(event) > 0) this.ledger.detached(() => this.emit(event, connection));
  }

  private call(method: Method, args: unknown[]): unknown {
    const { unit } = this.ledger;
    if (!unit) return (this.plain.current as unknown as Direct)[method](...args);
    const call = new QueryCall(method, args, this.connectionConfig);
    return call.answer(this.lend(unit).runOnce(call));
  }

  private lend(unit: MySqlUnit): MySqlLentClient {
    const takeRealClient = (): Promise<JoiningClient> =>
      new Promise((resolve, reject) =>
        this.plain.current.getConnection((error, connection) =>
          error ? reject(error) : resolve(this.clients.get(connection) as JoiningClient),
        ),
      );
    return new MySqlLentClient(this, unit, takeRealClient);
  }
}
