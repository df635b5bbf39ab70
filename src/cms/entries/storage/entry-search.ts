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
import { ENTRY_COLUMNS, dataContains, toEntry } from './entry.tables.js';
import { fillPage, outlineColumns, type Outline, type Reserve } from './page-size.js';
import { digestOf, isInValueIndex } from './value-index.js';

const MAX_QUICK_OFFSET = 1000;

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

export interface EntryPage {
  entries: Entry[];
  /** The id of its last entry, if there are more. */
  continuesAfter?: string;
}

type EntryRow = Selectable<Tables['entries']>;
type Matches = SelectQueryBuilder<{ match: { id: string } }, 'match', object>;
type WithoutData = SelectQueryBuilder<
  Tables & { page: { id: string } },
  'page' | 'entries',
  Omit<EntryRow, 'data'>
>;
type Ids = SelectQueryBuilder<Tables, never, { id: string }>;

/** Lists entries, newest first. Ids sort by age, so every index here is already in that order. */
@Injectable()
export class EntrySearch {
  constructor(private readonly database: Database) {}

  /** A page that is small enough to answer. */
  async page(
    type: ContentType,
    criteria: Criteria,
    slice: Slice,
    reserve: Reserve,
  ): Promise<EntryPage> {
    const { limit } = slice;
    // One more than the page holds tells whether it is the last.
    const select = this.sliced(type, criteria, { ...slice, limit: limit + 1 });
    const outline = (): Promise<Outline<EntryRow>[]> =>
      select.select(outlineColumns(limit)).execute();
    const found = await (isQuick(type, criteria, slice) ? outline() : this.database.scan(outline));
    const page = found.slice(0, limit);
    const rows = await fillPage<EntryRow>(page, reserve, (ids) =>
      this.stillMatching(criteria, ids),
    );
    return {
      entries: rows.map(toEntry),
      continuesAfter: found.length > limit ? page.at(-1)?.id : undefined,
    };
  }

  async count(type: ContentType, criteria: Criteria): Promise<number> {
    const select = this.matches(type, criteria).select((row) =>
      row.fn.countAll<number>().as('total'),
    );
    const { total } = await this.database.scan(() => select.executeTakeFirstOrThrow());
    return total;
  }

  private stillMatching({ status, filters }: Criteria, ids: string[]): Promise<EntryRow[]> {
    return this.database.query
      .selectFrom('entries')
      .selectAll()
      .where('id', 'in', ids)
      .where('state', '=', status)
      .where((row) => row.and(filters.map((filter) => this.condition(filter))))
      .execute();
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
      .select(ENTRY_COLUMNS)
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
          .where('digest', '=', digestOf(type, filter.field, JSON.stringify(filter.value)))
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
    const { engine } = this.database;
    const stored =
      engine === 'sqlite' ? sql`data -> ${`$.${name}`}` : sql`(data::json -> ${name}::text)::text`;
    const value = JSON.stringify(filter.value);
    return sql`(${dataContains(engine, `"${name}":${value}`)} and ${stored} = ${value})`;
  }
}

const hasIndex = ({ kind, field }: Filter): boolean => kind === 'link' || isInValueIndex(field);

/** Whether an index leads to the page without passing over rows, however many the type has. */
function isQuick(type: ContentType, { filters }: Criteria, { offset = 0 }: Slice): boolean {
  if (filters.some(({ field }) => field.unique)) return true;
  if (offset > MAX_QUICK_OFFSET) return false;
  // The indexes of values and links hold drafts and published entries alike.
  const isByIndex = filters.length === 1 && filters.every(hasIndex) && !type.with_draft_publish;
  return filters.length === 0 || isByIndex;
}
