import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import { hasNestedRelations, type ContentType } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import type { Entry } from '../entry.model.js';
import { joinMembers, splitMembers } from '../json/members.js';
import { storedLocaleOf, type Translations } from '../locales/translation.model.js';
import { isOneOf } from '../search/dialect.js';
import type { Draft } from './draft.model.js';

export interface DueSchedule {
  id: string;
  tenantId: string;
  typeId: string;
  typeName: string;
  publishAt: string;
  /** Set for a translation's schedule. */
  locale?: string;
}

type DueRow = DueSchedule & { translations: string | null };

const ROWS_PER_QUERY = 100;
const QUOTED_ID = /(?<=")[\da-f-]{36}(?=")/g;

@Injectable()
export class DraftRepository {
  constructor(private readonly database: Database) {}

  /** The draft of an entry or, if one is being written, of its translation. */
  async of(entry: Entry): Promise<Draft | undefined> {
    return entry.pending.hasDraft ? this.find(entry.id, storedLocaleOf(entry)) : undefined;
  }

  async find(entryId: string, locale = ''): Promise<Draft | undefined> {
    const row = await this.database.query
      .selectFrom('entry_drafts')
      .selectAll()
      .where('entry_id', '=', entryId)
      .where('locale', '=', locale)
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

  save(entry: Entry, { values, links, author, updatedAt }: Draft): void {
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
        .values({ entry_id: entry.id, locale: storedLocaleOf(entry), ...row })
        .onConflict((conflict) => conflict.columns(['entry_id', 'locale']).doUpdateSet(row)),
    );
  }

  delete(entry: Entry): void {
    const drafts = this.database.query.deleteFrom('entry_drafts').where('entry_id', '=', entry.id);
    this.database.defer(drafts.where('locale', '=', storedLocaleOf(entry)));
  }

  /** How many live entries outside `ids` have a draft that names one of them, by type id. */
  async countLinkingTo(
    types: ContentType[],
    ids: ReadonlySet<string>,
  ): Promise<Map<string, number>> {
    const typeId = sql<string>`(select type_id from entries where id = entry_id and state != 'deleted')`;
    // A relation inside a component is in the draft's data.
    const nesting = types.filter(hasNestedRelations).map(({ id }) => id);
    const text = sql<string>`case when ${isOneOf(typeId, nesting)} then links || data else links end`;
    const drafts = this.database.query
      .selectFrom('entry_drafts')
      .select(['entry_id', sql<string>`string_agg(${text}, ',')`.as('links'), typeId.as('type_id')])
      .where(text, '!=', '{}')
      .where(
        typeId,
        'in',
        types.map(({ id }) => id),
      )
      .groupBy('entry_id')
      .orderBy('entry_id')
      .limit(ROWS_PER_QUERY);
    const counts = new Map<string, number>();
    for (let after: string | undefined = ''; after !== undefined;) {
      const rows: { entry_id: string; links: string; type_id: string }[] = await drafts
        .where('entry_id', '>', after)
        .execute();
      for (const { entry_id, links, type_id } of rows) {
        const targets = links.match(QUOTED_ID) ?? [];
        if (ids.has(entry_id) || !targets.some((id) => ids.has(id))) continue;
        counts.set(type_id, (counts.get(type_id) ?? 0) + 1);
      }
      after = rows[ROWS_PER_QUERY - 1]?.entry_id;
    }
    return counts;
  }

  /** Earliest first. A disabled tenant's schedules wait until it is enabled. */
  async *dueSchedules(): AsyncGenerator<DueSchedule> {
    yield* this.dueBy('publish_at');
    for await (const due of this.dueBy('translation_due_at')) {
      const translations = JSON.parse(due.translations ?? '{}') as Translations;
      for (const [locale, { pending }] of Object.entries(translations)) {
        const publishAt = pending.schedule?.publishAt;
        if (publishAt && publishAt <= now()) yield { ...due, locale, publishAt };
      }
    }
  }

  private async *dueBy(time: 'publish_at' | 'translation_due_at'): AsyncGenerator<DueRow> {
    // Given joins, PostgreSQL would read every entry of each type while it has no statistics.
    const ofType = (column: string): RawBuilder<string> => sql`(select ${sql.ref(column)}
      from content_types join tenants on tenants.id = tenant_id
      where content_types.id = type_id and enabled = 1)`;
    const due = this.database.query
      .selectFrom('entries')
      .select(['id', 'type_id as typeId', 'translations', sql.ref(time).as('publishAt')])
      .select([ofType('tenant_id').as('tenantId'), ofType('content_types.name').as('typeName')])
      .where(time, '<=', now())
      .where(ofType('tenant_id'), 'is not', null)
      .orderBy(time)
      .orderBy('id')
      .limit(ROWS_PER_QUERY)
      .$castTo<DueRow>();
    let last: DueSchedule | undefined;
    do {
      const after = sql<boolean>`(${sql.ref(time)}, id) > (${last?.publishAt ?? ''}, ${last?.id ?? ''})`;
      const rows: DueRow[] = await due.where(after).execute();
      yield* rows;
      last = rows[ROWS_PER_QUERY - 1];
    } while (last);
  }
}
