import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Libsql from 'libsql';
import pg from 'pg';
import { PgBouncer } from './pgbouncer.js';
import { PostgresServer, queryPostgres, type PostgresOptions } from './postgres-server.js';

export const ENGINES = ['sqlite', 'postgres'] as const;

/** With PostgreSQL behind PgBouncer too, for what depends on sessions and transactions. */
export const ENGINES_AND_POOLER = [...ENGINES, 'pgbouncer'] as const;

export type EngineName = (typeof ENGINES)[number];
export type EngineOrPooler = (typeof ENGINES_AND_POOLER)[number];

/**
 * Splits a file's engines between the two runs: `npm test` takes SQLite, and `test:package` finds
 * the file by this call and takes the others. So all of the file's tests must be under it.
 */
export function inThisRun<Engine extends EngineOrPooler>(engines: readonly Engine[]) {
  const chosen = (process.env.TEST_ENGINES ?? 'sqlite').split(',');
  return engines.filter((engine) => chosen.includes(engine));
}

/** A database for one CMS or several, which a test can also reach behind their backs. */
export interface TestDatabase {
  /** For `DATABASE_URL`. */
  readonly url: string;
  query(sql: string): Promise<any[]>;
  /** Makes writes to the table wait (on SQLite, all writes), and gives the way to let them go on. */
  blockWrites(table: string): Promise<() => Promise<void>>;
}

/** Makes empty databases on one engine. */
export class DatabaseHost {
  private readonly folder = mkdtempSync(join(tmpdir(), 'onceward-databases-'));
  private files = 0;

  private constructor(
    readonly postgres?: PostgresServer,
    private readonly pooler?: PgBouncer,
  ) {}

  static async start(engine: EngineOrPooler, options?: PostgresOptions) {
    if (engine === 'sqlite') return new DatabaseHost();
    const postgres = await PostgresServer.start(options);
    return new DatabaseHost(
      postgres,
      engine === 'pgbouncer' ? await PgBouncer.start(postgres) : undefined,
    );
  }

  async create(): Promise<TestDatabase> {
    if (!this.postgres) return onSqlite(join(this.folder, `${++this.files}.db`));
    const url = await this.postgres.createDatabase();
    return { ...onPostgres(url), url: this.pooler?.urlOf(url) ?? url };
  }

  async stop() {
    await this.pooler?.stop();
    await this.postgres?.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function onPostgres(url: string): TestDatabase {
  return {
    url,
    query: (sql) => queryPostgres(url, sql),
    async blockWrites(table) {
      const client = new pg.Client(url).on('error', () => undefined);
      await client.connect();
      await client.query(`begin; lock table ${table} in share mode`);
      return () => client.end();
    },
  };
}

function onSqlite(path: string): TestDatabase {
  const open = () => {
    const db = new Libsql(path);
    db.exec('pragma busy_timeout = 10000');
    return db;
  };
  return {
    url: `sqlite:${path}`,
    async query(sql) {
      const db = open();
      try {
        return db.prepare(sql).all();
      } finally {
        db.close();
      }
    },
    async blockWrites() {
      const db = open();
      db.exec('begin immediate');
      return async () => {
        db.exec('rollback');
        db.close();
      };
    },
  };
}
