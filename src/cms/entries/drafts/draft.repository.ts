import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import type { ContentType } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { joinMembers, splitMembers } from '../json/members.js';
import type { Draft } from './draft.model.js';

export interface DueSchedule {
  id: string;
  tenantId: string;
  typeId: string;
  typeName: string;
  publishAt: string;
}

const ROWS_PER_QUERY = 100;

@Injectable()
export class DraftRepository {
  constructor(private readonly database: Database) {}

  async find(entryId: string): Promise<Draft | undefined> {
    const row = await this.database.query
      .selectFrom('entry_drafts')
      .selectAll()
      .where('entry_id', '=', entryId)
      .executeTakeFirst();
    return (
      row && {
        values: splitMembers(row.data),
        links: new Map(Object.entries(JSON.parse(row.links) as Record<string, string[]>)),
        author: { userId: row.author_id, name: row.author },
        updatedAt: row.updated_at,
      }
    );
  }

  save(entryId: string, { values, links, author, updatedAt }: Draft): void {
    const row = {
      author_id: author.userId,
      author: author.name,
      updated_at: updatedAt,
      links: JSON.stringify(Object.fromEntries(links)),
      data: joinMembers(values),
    };
    this.database.defer(
      this.database.query
        .insertInto('entry_drafts')
        .values({ entry_id: entryId, ...row })
        .onConflict((conflict) => conflict.column('entry_id').doUpdateSet(row)),
    );
  }

  delete(entryId: string): void {
    const drafts = this.database.query.deleteFrom('entry_drafts');
    this.database.defer(drafts.where('entry_id', '=', entryId));
  }

  /** How many live entries outside `ids` have a draft that links to one of them, by type id. */
  async countLinkingTo(
    types: ContentType[],
    ids: ReadonlySet<string>,
  ): Promise<Map<string, number>> {
    const typeId = sql<string>`(select type_id from entries where id = entry_id and state != 'deleted')`;
    const drafts = this.database.query
      .selectFrom('entry_drafts')
      .select(['entry_id', 'links', typeId.as('type_id')])
      .where('links', '!=', '{}')
      .where(
        typeId,
        'in',
        types.map(({ id }) => id),
      )
      .orderBy('entry_id')
      .limit(ROWS_PER_QUERY);
    const counts = new Map<string, number>();
    for (let after: string | undefined = ''; after !== undefined;) {
      const rows: { entry_id: string; links: string; type_id: string }[] = await drafts
        .where('entry_id', '>', after)
        .execute();
      for (const { entry_id, links, type_id } of rows) {
        const targets = Object.values(JSON.parse(links) as Record<string, string[]>).flat();
        if (ids.has(entry_id) || !targets.some((id) => ids.has(id))) continue;
        counts.set(type_id, (counts.get(type_id) ?? 0) + 1);
      }
      after = rows[ROWS_PER_QUERY - 1]?.entry_id;
    }
    return counts;
  }

  /** Earliest first. A disabled tenant's schedules wait until it is enabled. */
  async *dueSchedules(): AsyncGenerator<DueSchedule> {
    // Given joins, PostgreSQL would read every entry of each type while it has no statistics.
    const ofType = (column: string): RawBuilder<string> => sql`(select ${sql.ref(column)}
      from content_types join tenants on tenants.id = tenant_id
      where content_types.id = type_id and enabled = 1)`;
    const due = this.database.query
      .selectFrom('entries')
      .select(['id', 'type_id as typeId', 'publish_at as publishAt'])
      .select([ofType('tenant_id').as('tenantId'), ofType('content_types.name').as('typeName')])
      .where('publish_at', '<=', now())
      .where(ofType('tenant_id'), 'is not', null)
      .orderBy('publish_at')
      .orderBy('id')
      .limit(ROWS_PER_QUERY)
      .$castTo<DueSchedule>();
    let last: DueSchedule | undefined;
    do {
      const after = sql<boolean>`(publish_at, id) > (${last?.publishAt ?? ''}, ${last?.id ?? ''})`;
      const rows: DueSchedule[] = await due.where(after).execute();
      yield* rows;
      last = rows[ROWS_PER_QUERY - 1];
    } while (last);
  }
}
