import { Injectable } from '@nestjs/common';
import {
  sql,
  type Expression,
  type Selectable,
  type SelectQueryBuilder,
  type SqlBool,
} from 'kysely';
import type {
  ContentType,
  Json,
  RelationField,
  ValueField,
} from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import type { Tables } from '../../platform/database/tables.js';
import type { Entry, Status } from '../entry.model.js';
import { toEntry } from './entry.tables.js';
import { fetchWithinSize } from './page-size.js';
import { digestOf, isInValueIndex } from './value-index.js';

export type Filter =
  | { kind: 'value'; field: ValueField; value: Json }
  | { kind: 'link'; field: RelationField; targetId: string };

export interface Criteria {
  status: Status;
  filters: Filter[];
}

export interface Slice {
  limit: number;
  offset?: number;
  /** Only entries older than the one with this id. */
  before?: string;
}

type Matches = SelectQueryBuilder<{ match: { id: string } }, 'match', object>;
type WithoutData = SelectQueryBuilder<
  Tables & { page: { id: string } },
  'page' | 'entries',
  Omit<Selectable<Tables['entries']>, 'data'>
>;
type Ids = SelectQueryBuilder<Tables, never, { id: string }>;

/** Lists entries, newest first. Ids sort by age, so every index here is already in that order. */
@Injectable()
export class EntrySearch {
  constructor(private readonly database: Database) {}

  /** However large the entries are. */
  async list(type: ContentType, criteria: Criteria, slice: Slice): Promise<Entry[]> {
    return (await this.sliced(type, criteria, slice).select('data').execute()).map(toEntry);
  }

  /** A page that is small enough to answer, and after it the next entry, if there is one. */
  async page(type: ContentType, criteria: Criteria, slice: Slice): Promise<Entry[]> {
    const select = this.sliced(type, criteria, { ...slice, limit: slice.limit + 1 });
    const rows = await fetchWithinSize(slice.limit, (data) => select.select(data).execute());
    return rows.map(toEntry);
  }

  async count(type: ContentType, criteria: Criteria): Promise<number> {
    const { total } = await this.matches(type, criteria)
      .select((row) => row.fn.countAll<number>().as('total'))
      .executeTakeFirstOrThrow();
    return total;
  }

  private sliced(type: ContentType, criteria: Criteria, slice: Slice): WithoutData {
    let ids = this.matches(type, criteria).select('match.id').orderBy('match.id', 'desc');
    if (slice.before) ids = ids.where('match.id', '<', slice.before);
    return this.database.query
      .selectFrom(
        ids
          .limit(slice.limit)
          .offset(slice.offset ?? 0)
          .as('page'),
      )
      .innerJoin('entries', 'entries.id', 'page.id')
      .select(['entries.id', 'type_id', 'state', 'version', 'created_at', 'updated_at'])
      .orderBy('page.id', 'desc');
  }

  private matches(type: ContentType, { status, filters }: Criteria): Matches {
    const { query } = this.database;
    const leading = filters.find(({ field }) => field.unique) ?? filters.find(hasIndex);
    const others = filters.filter((filter) => filter !== leading);
    const entries = query
      .selectFrom('entries')
      .select('entries.id')
      .where('type_id', '=', type.id)
      .where('state', '=', status)
      .where((row) => row.and(others.map((filter) => this.condition(filter))));
    if (!leading) return query.selectFrom(entries.as('match'));

    // As a scalar subquery, and not a join, the test leaves neither planner the choice of walking
    // the whole type, which both would take when their statistics are missing or old.
    const fits = entries.where('entries.id', '=', sql.ref<string>('match.id'));
    return query.selectFrom(this.lookUp(type, leading).as('match')).where(fits, 'is not', null);
  }

  private lookUp(type: ContentType, filter: Filter): Ids {
    const { query } = this.database;
    return filter.kind === 'value'
      ? query
          .selectFrom('entry_values')
          .select('entry_id as id')
          .where('digest', '=', digestOf(type, filter.field, filter.value))
      : query
          .selectFrom('entry_links')
          .select('entry_id as id')
          .where('target_id', '=', filter.targetId)
          .where('field', '=', filter.field.name);
  }

  private condition(filter: Filter): Expression<SqlBool> {
    const { name } = filter.field;
    if (filter.kind === 'link') {
      return sql`exists (
        select 1 from entry_links
        where entry_id = entries.id and field = ${name} and target_id = ${filter.targetId})`;
    }
    // Both engines give a member's JSON text just as it is stored.
    const stored =
      this.database.engine === 'sqlite'
        ? sql`data -> ${`$.${name}`}`
        : sql`(data::json -> ${name}::text)::text`;
    return sql`${stored} = ${JSON.stringify(filter.value)}`;
  }
}

const hasIndex = ({ kind, field }: Filter): boolean => kind === 'link' || isInValueIndex(field);
