import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import type { PageWindow } from '../../platform/paging/paging.js';
import type { Entry, Links, Status } from '../entry.model.js';
import type { RevisionRow } from './entry.tables.js';
import { fetchWithinSize } from './page-size.js';

type ListedRevision = Pick<RevisionRow, 'id' | 'entry_id' | 'created_at' | 'data'>;

@Injectable()
export class RevisionRepository {
  constructor(private readonly database: Database) {}

  /** Keeps how the entry reads at its present version, and what it points to. */
  async keep({ id, version, status }: Entry, data: object, links: Links): Promise<void> {
    const idsByName = Object.fromEntries([...links].map(([{ name }, ids]) => [name, ids]));
    await this.database.query
      .insertInto('entry_revisions')
      .values({
        id: newId(),
        entry_id: id,
        version,
        state: status,
        created_at: now(),
        links: JSON.stringify(idsByName),
        data: JSON.stringify(data),
      })
      .execute();
  }

  list(entry: Entry, states: readonly Status[], window: PageWindow): Promise<ListedRevision[]> {
    const select = this.database.query
      .selectFrom('entry_revisions')
      .select(['id', 'entry_id', 'created_at'])
      .where('entry_id', '=', entry.id)
      .where('state', 'in', states)
      .orderBy('version', 'desc')
      .limit(window.limit)
      .offset(window.offset);
    return fetchWithinSize(window.limit, (data) => select.select(data).execute());
  }

  find(entry: Entry, id: string): Promise<RevisionRow | undefined> {
    return this.database.query
      .selectFrom('entry_revisions')
      .selectAll()
      .where('entry_id', '=', entry.id)
      .where('id', '=', id)
      .executeTakeFirst();
  }
}
