import { statSync } from 'node:fs';
import { Injectable, Logger, Optional, type OnApplicationBootstrap } from '@nestjs/common';
import { sql } from 'kysely';
import { IdempotencyStore } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { Database } from '../platform/database/database.js';

/** A row of `settings`, with the format's version. Real settings have upper-case names. */
const IDENTITY = 'database-identity-v1';

/**
 * Empties the key store when the database turns out to be a restored copy. Redis would otherwise
 * replay responses to writes that the restore took back. Receipts refill the keys that still hold.
 */
@Injectable()
export class RestoreCheck implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    @Optional() private readonly keys?: IdempotencyStore,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (!this.keys) return;
    const { query } = this.database;
    const value = await this.identity();
    const row = query.selectFrom('settings').select('value').where('name', '=', IDENTITY);
    const noted = await row.executeTakeFirst();
    if (noted?.value === value) return;

    if (noted) {
      const tenants = await query.selectFrom('tenants').select('id').execute();
      for (const { id } of tenants) await this.keys.deleteTenant(id);
      new Logger('Server').log('The database was restored or moved, so the key store was emptied');
    }
    await query
      .insertInto('settings')
      .values({ name: IDENTITY, value })
      .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
      .execute();
  }

  /** What a restore makes anew: SQLite's file, or PostgreSQL's database and tables. */
  private async identity(): Promise<string> {
    const location = this.config.get('DATABASE_URL');
    if (location.engine === 'sqlite') {
      const { ino, birthtimeMs } = statSync(location.path);
      return `${ino} ${birthtimeMs}`;
    }
    // Two new clusters hand out the same object ids, but hardly in the same transaction too.
    const { rows } = await sql<{ identity: string }>`
      select concat_ws(' ', database.oid, type.oid, type.xmin) as identity
      from pg_database as database, pg_type as type
      where datname = current_database() and typrelid = 'settings'::regclass
    `.execute(this.database.query);
    return rows[0]?.identity ?? '';
  }
}
