/** What the store asks of a pool, in the names of `pg.PoolConfig`. */
export interface StorePoolLimits {
  readonly max: number;
  readonly connectionTimeoutMillis: number;
  readonly query_timeout: number;
  readonly keepAlive: boolean;
}

/** The part of `pg.PoolClient` that the store uses. */
export interface StoreConnection {
  query(sql: string, values: unknown[]): Promise<{ rows: unknown[] }>;
  release(discard?: boolean): void;
  on(event: 'error', listener: () => void): unknown;
}

/** The part of `pg.Pool` that the store uses. */
export interface StorePool {
  connect(): Promise<StoreConnection>;
  end(): Promise<void>;
  on(event: 'error', listener: () => void): unknown;
  on(event: 'connect', listener: (connection: StoreConnection) => void): unknown;
}

/**
 * A ledger's SQL database, as `store: 'database'` needs it. Tables are named as SQL names them.
 */
export interface StoreDatabase {
  /** Set by `MySqlLedger`, whose pool imitates `pg`'s. Otherwise it is PostgreSQL. */
  readonly dialect?: 'mysql';
  /** Made with `keysTableSql`. */
  readonly keysTable: string;
  /** Has `tenant_id`, `idempotency_key`, `user_id`, `fingerprint`, `status` and `payload`. */
  readonly receiptsTable: string;
  /** A new, plain `pg.Pool`, which joins no transaction. The store ends it. */
  createPool(limits: StorePoolLimits): StorePool;
}

/**
 * The statements that make the table of `store: 'database'`, for a migration of the ledger's
 * database. They never change: a later layout will be a further step.
 */
export function keysTableSql(table: string): string[] {
  return [
    `create table ${table} (
      tenant_id text collate "C" not null,
      idempotency_key text collate "C" not null,
      user_id text collate "C" not null,
      version integer not null,
      method text not null,
      path text not null,
      fingerprint text not null,
      owner text,
      status integer,
      replay_count bigint not null,
      created_at timestamptz not null,
      expires_at timestamptz not null,
      payload bytea,
      primary key (tenant_id, idempotency_key, user_id)
    )`,
    `create index on ${table} (tenant_id, created_at)`,
    `create index on ${table} (expires_at)`,
  ];
}
