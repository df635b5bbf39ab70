import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Libsql from 'libsql';
import pg from 'pg';
import { PostgresServer, queryPostgres, type PostgresOptions } from './postgres-server.js';

export const ENGINES = ['sqlite', 'postgres'] as const;

export type EngineName = (typeof ENGINES)[number];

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

  private constructor(readonly postgres?: PostgresServer) {}

  static async start(engine: EngineName, options?: PostgresOptions) {
    return new DatabaseHost(
      engine === 'postgres' ? await PostgresServer.start(options) : undefined,
    );
  }

  async create(): Promise<TestDatabase> {
    if (this.postgres) return onPostgres(await this.postgres.createDatabase());
    return onSqlite(join(this.folder, `${++this.files}.db`));
  }

  async stop() {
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
