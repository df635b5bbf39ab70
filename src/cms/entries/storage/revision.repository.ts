import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import type { PageWindow } from '../../platform/paging/paging.js';
import type { Author, Entry, Links, Status } from '../entry.model.js';
import type { RevisionRow } from './entry.tables.js';
import { fillPage, outlineColumns, type Reserve } from './page-size.js';

type ListedRevision = Pick<
  RevisionRow,
  'id' | 'entry_id' | 'created_at' | 'author_id' | 'author' | 'data'
>;

@Injectable()
export class RevisionRepository {
  constructor(private readonly database: Database) {}

  /** Keeps how the entry reads at its present version, and what it points to. */
  keep({ id, version, status }: Entry, data: string, links: Links, author: Author): void {
    const idsByName = Object.fromEntries([...links].map(([{ name }, ids]) => [name, ids]));
    const insert = this.database.query.insertInto('entry_revisions').values({
      id: newId(),
      entry_id: id,
      version,
      state: status,
      created_at: now(),
      links: JSON.stringify(idsByName),
      data,
      author_id: author.userId,
      author: author.name,
    });
    this.database.defer(insert);
  }

  async list(
    entry: Entry,
    states: readonly Status[],
    window: PageWindow,
    reserve: Reserve,
  ): Promise<ListedRevision[]> {
    const all = this.database.query
      .selectFrom('entry_revisions')
      .select(['id', 'entry_id', 'version', 'created_at', 'author_id', 'author'])
      .where('entry_id', '=', entry.id);
    const outline = all
      .select(outlineColumns(window.limit))
      .where('state', 'in', states)
      .orderBy('version', 'desc')
      .limit(window.limit)
      .offset(window.offset);
    const page = await this.database.scan(() => outline.execute());
    // The index is by version.
    const versionsOf = (ids: string[]): number[] =>
      page.filter(({ id }) => ids.includes(id)).map(({ version }) => version);
    return fillPage(page, reserve, (ids) =>
      all.select('data').where('version', 'in', versionsOf(ids)).execute(),
    );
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
