import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { Database } from '../../platform/database/database.js';

/**
 * Bytes that no record names, by their file's id:
 * - `uploading`: their record may still commit.
 * - `condemned`: it never will, or it has been deleted.
 * - `removed`: they are gone, unless a slow upload or resize has put some back since.
 */
export interface Orphan {
  id: string;
  state: 'uploading' | 'condemned' | 'removed';
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    /** `due_at` is when the sweep takes it, in milliseconds since the epoch. */
    media_orphans: Orphan & { due_at: number };
  }
}

/** An upload's commit and the sweep both write an orphan's row, so only one of them gets the bytes. */
@Injectable()
export class OrphansRepository {
  constructor(private readonly database: Database) {}

  async add(ids: string[], state: Orphan['state'], dueAt: number): Promise<void> {
    await this.database.query
      .insertInto('media_orphans')
      .values(ids.map((id) => ({ id, state, due_at: dueAt })))
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ state, due_at: dueAt }))
      .execute();
  }

  async addAllOf(tenantId: string): Promise<void> {
    const due = sql.lit(Date.now());
    await sql`insert into media_orphans (id, state, due_at)
      select id, 'condemned', ${due} from media where tenant_id = ${tenantId}`.execute(
      this.database.query,
    );
  }

  /** Takes an upload's bytes for its records. False if the sweep has taken any: then roll back. */
  async adopt(ids: string[]): Promise<boolean> {
    const { numDeletedRows } = await this.database.query
      .deleteFrom('media_orphans')
      .where('id', 'in', ids)
      .where('state', '=', 'uploading')
      .executeTakeFirstOrThrow();
    return Number(numDeletedRows) === ids.length;
  }

  /** Gives up an upload. If it did commit after all, it has no rows here, and nothing happens. */
  async abandon(ids: string[]): Promise<void> {
    await this.database.query
      .updateTable('media_orphans')
      .set({ state: 'condemned', due_at: Date.now() })
      .where('id', 'in', ids)
      .execute();
  }

  /** Takes some that are due. Should their taker die, they are due again at `retryAt`. */
  async takeDue(now: number, retryAt: number, limit: number): Promise<Orphan[]> {
    const { query } = this.database;
    const due = query.selectFrom('media_orphans').select('id').where('due_at', '<=', now);
    // Mostly there are none, and a read waits for no writer.
    if (!(await due.limit(1).executeTakeFirst())) return [];
    return query
      .updateTable('media_orphans')
      .set({
        state: sql`case when state = 'uploading' then 'condemned' else state end`,
        due_at: retryAt,
      })
      .where('id', 'in', due.orderBy('due_at').limit(limit).forUpdate().skipLocked())
      .returning(['id', 'state'])
      .execute();
  }

  async forget(ids: string[]): Promise<void> {
    const removed = this.database.query.deleteFrom('media_orphans').where('state', '=', 'removed');
    await removed.where('id', 'in', ids).execute();
  }
}
