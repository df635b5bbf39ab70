import { AsyncLocalStorage } from 'node:async_hooks';
import { readFile } from 'node:fs/promises';
import { Injectable, Logger, Module } from '@nestjs/common';
import type { OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import pg from 'pg';

/** A pool whose queries join the transaction that they are made under. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly current = new AsyncLocalStorage<{ client: pg.PoolClient; open: boolean }>();
  private readonly pool: pg.Pool;

  constructor() {
    if (!process.env.DATABASE_URL) throw new Error('Set DATABASE_URL to a PostgreSQL database.');
    this.pool = new pg.Pool({
      connectionString: process.env.DATABASE_URL,
      connectionTimeoutMillis: 5000,
      // Without these two, a paused process would block the retries of its requests for ever.
      lock_timeout: 4000,
      idle_in_transaction_session_timeout: 60_000,
    });
    // A lost connection ends the process unless somebody listens, on checked-out clients too.
    this.pool.on('error', () => undefined);
    this.pool.on('connect', (client) => client.on('error', (error) => Logger.warn(error.message)));
  }

  async onModuleInit(): Promise<void> {
    await this.query(await readFile(new URL('../schema.sql', import.meta.url), 'utf8'));
  }

  onApplicationShutdown(): Promise<void> {
    return this.pool.end();
  }

  async query<Row extends object>(sql: string, values?: unknown[]): Promise<Row[]> {
    const transaction = this.current.getStore();
    // A handler can outlive its transaction, after a timeout say. It must not write by itself then.
    if (transaction?.open === false) throw new Error('The transaction has ended.');
    return (await (transaction?.client ?? this.pool).query<Row>(sql, values)).rows;
  }

  /** Under another transaction, `work` joins that one. */
  async transaction<T>(work: () => Promise<T>): Promise<T> {
    if (this.current.getStore()) return work();
    const client = await this.pool.connect();
    const transaction = { client, open: true };
    let broken = false;
    try {
      await client.query('begin');
      const result = await this.current.run(transaction, work);
      transaction.open = false;
      await client.query('commit');
      return result;
    } catch (error) {
      transaction.open = false;
      await client.query('rollback').catch(() => (broken = true));
      throw error;
    } finally {
      client.release(broken);
    }
  }
}

@Module({ providers: [Database], exports: [Database] })
export class DatabaseModule {}
