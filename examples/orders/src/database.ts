import { readFile } from 'node:fs/promises';
import { Module, type OnModuleInit } from '@nestjs/common';
import { PgLedger } from '@onceward/nestjs/pg';
import { Pool } from 'pg';

const connectionString = process.env.DATABASE_URL;
if (!connectionString) throw new Error('Set DATABASE_URL to a PostgreSQL database.');

export const ledger = new PgLedger({ connectionString });

/** Provides the ledger's pool: in a keyed request, its queries join that request's transaction. */
@Module({ providers: [{ provide: Pool, useValue: ledger.pool }], exports: [Pool] })
export class DatabaseModule implements OnModuleInit {
  async onModuleInit(): Promise<void> {
    await ledger.pool.query(await readFile(new URL('../schema.sql', import.meta.url), 'utf8'));
  }
}
