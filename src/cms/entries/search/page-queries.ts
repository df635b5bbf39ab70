import { sql } from 'kysely';
import type { ValueField } from '../../content-types/content-type.model.js';
import { fieldKeyOf, hasOrderIndex, NO_VALUE_PLACE, placeOf } from '../indexing/layout.js';
import { allOf, type Dialect, type Sql } from './dialect.js';
import type { Lookup } from './lookups.js';
import { Ordering, isPassedAt, placeBounds, timeBounds } from './ordering.js';
import { keyCountOf } from './query.model.js';
import type { Bound, Condition, Criteria, Order, Position } from './query.model.js';
import type { SqlPredicates } from './sql-predicates.js';

export interface Slice {
  limit: number;
  offset: number;
  after?: Position;
}

/** An index that has the entries in the order that was asked for, or in that of its first field. */
export interface OrderedScan {
  /** Undefined for the order of ids. */
  index?: OrderIndex;
  /** The conditions that its own range doesn't settle. */
  rest: Condition[];
}

type IndexedTime = 'created_at' | 'published_at';

interface OrderIndex {
  field: ValueField | IndexedTime;
  descending: boolean;
}

const HIT = sql`hit.id`;

/** The ways to select the ids and sort keys of one slice. All give the same rows, at different costs. */
export class PageQueries {
  readonly ordering: Ordering;
  readonly keyCount: number;
  readonly scan?: OrderedScan;

  constructor(
    private readonly dialect: Dialect,
    private readonly predicates: SqlPredicates,
    readonly criteria: Criteria,
    order: Order,
    private readonly slice: Slice,
  ) {
    this.ordering = new Ordering(order, predicates);
    this.keyCount = keyCountOf(order);
    this.scan = orderedScanFor(criteria, order);
  }

  /** Tests the type's entries one by one. In the order of ids, it stops once it has the slice. */
  fromType(): Sql {
    const { criteria } = this;
    const matches = this.predicates.matchesRow(criteria, criteria.conditions, 'hit');
    return this.sorted(sql`entries`, matches, this.ordering.keys(true));
  }

  fromLookup({ ids, isById }: Lookup, rest: Condition[]): Sql {
    const matches = this.predicates.matchesById(HIT, this.criteria, rest);
    if (this.keyCount > 0 || isById)
      return this.sorted(sql`(${ids})`, matches, this.ordering.keys(false));
    // Sorted first, so that only a page's worth is tested. As an expression, the id can't tempt a
    // planner to read a whole table in the order of its primary key.
    const inOrder = sql`select hit.id from (${ids}) as hit where ${this.isAfter([])}
      order by ${this.ordering.terms(sql`hit.id || ''`)} ${this.dialect.fence}`;
    return sql`select hit.id from (${inOrder}) as hit where ${matches} ${this.window()}`;
  }

  /** Follows the scan until it has the slice. */
  fromScan({ index, rest }: OrderedScan): Sql {
    if (!index) return this.fromType();
    const keys = [sql`hit.sort_key`, ...this.ordering.keys(false).slice(1)];
    const tests = [this.predicates.matchesById(HIT, this.criteria, rest)];
    if (!this.isScanExact) tests.push(this.isAfter(keys));
    return sql`select ${this.columns(keys)} from (${this.places(index, rest)}) as hit
      where ${allOf(tests)} order by ${byPlace(index)}, ${this.ordering.terms(HIT, 1)} ${this.window()}`;
  }

  /** Follows an exact scan for at most `reach` entries, so it may give less than the slice has. */
  fromStartOf({ index, rest }: OrderedScan, reach: number): Sql {
    const { criteria, ordering, predicates } = this;
    const start = index
      ? sql`${this.places(index, rest)} order by ${byPlace(index)}, id`
      : sql`select hit.id from entries as hit
          where ${predicates.matchesRow(criteria, [], 'hit')} and ${this.isAfter([])}
          order by ${ordering.terms(HIT)}`;
    return sql`select ${this.columns(index ? [sql`hit.sort_key`] : [])}
      from (${start} limit ${reach}) as hit
      where ${predicates.matchesById(HIT, criteria, rest)} ${this.window()}`;
  }

  /** Whether the scan's order is the whole order, with no ties left to sort. */
  get isScanExact(): boolean {
    return this.keyCount === 0 || (this.keyCount === 1 && !this.ordering.idDescends);
  }

  /** Selects `id`, `place` and `sort_key`, past the cursor and within the ranges on the field. */
  private places({ field, descending }: OrderIndex, rest: Condition[]): Sql {
    const bounds = this.criteria.conditions.flatMap((condition) =>
      condition.kind === 'range' && !rest.includes(condition) ? condition.bounds : [],
    );
    return typeof field === 'string'
      ? this.placesByTime(field, descending, bounds)
      : this.placesByField(field, descending, bounds);
  }

  private placesByTime(subject: IndexedTime, descending: boolean, bounds: Bound[]): Sql {
    const { after } = this.slice;
    const time = sql.raw(subject);
    const key = this.predicates.keyOf(subject, 'entries');
    const tests = [
      // Only a query that says this gets `entries_by_creation` or `entries_by_publishing`.
      sql`type_id = ${this.criteria.type.id} and ${time} <> ''`,
      this.predicates.test({ kind: 'range', subject, bounds }, 'entries'),
    ];
    if (after && this.isScanExact) tests.push(this.ordering.after([key], sql`entries.id`, after));
    const from = after?.keys[0];
    const ends: Bound[] = from ? [...bounds, { is: descending ? '<=' : '>=', key: from }] : bounds;
    for (const end of timeBounds(ends)) tests.push(sql`${time} ${sql.raw(end.is)} ${end.key}`);
    return sql`select id, ${time} as place, ${key} as sort_key from entries where ${allOf(tests)}`;
  }

  private placesByField(field: ValueField, descending: boolean, bounds: Bound[]): Sql {
    const { criteria, slice } = this;
    const place = sql.raw(descending ? 'descending' : 'ascending');
    const tests = [sql`field_key = ${fieldKeyOf(criteria.type, field)}`];
    const from = slice.after ? placeOf(slice.after.keys[0] ?? null, descending) : '';
    if (slice.after) {
      tests.push(
        this.isScanExact
          ? sql`(${place}, entry_id) > (${from}, ${slice.after.id})`
          : sql`${place} >= ${from}`,
      );
    }
    // SQLite seeks by one lower bound, which must be the cursor's once that is the nearer.
    for (const end of placeBounds(bounds, descending)) {
      if (!isPassedAt(from, end)) tests.push(sql`${place} ${sql.raw(end.is)} ${end.key}`);
    }
    return sql`select entry_id as id, ${place} as place,
        case when ascending <> ${sql.lit(NO_VALUE_PLACE)} then substr(ascending, 2) end as sort_key
      from entry_order where ${allOf(tests)}`;
  }

  private sorted(source: Sql, test: Sql, keys: Sql[]): Sql {
    return sql`select ${this.columns(keys)} from ${source} as hit
      where ${test} and ${this.isAfter(keys)} order by ${this.ordering.terms(HIT)} ${this.window()}`;
  }

  private columns(keys: Sql[]): Sql {
    return sql.join([HIT, ...keys.map((key, at) => sql`${key} as ${sql.raw(`key${at}`)}`)]);
  }

  private isAfter(keys: Sql[]): Sql {
    const { after } = this.slice;
    return after ? this.ordering.after(keys, HIT, after) : allOf([]);
  }

  /** With a limit that it can't see, PostgreSQL would plan the query anew each time. */
  private window(): Sql {
    const { limit, offset } = this.slice;
    return offset === 0 ? sql`limit ${sql.lit(limit)}` : sql`limit ${limit} offset ${offset}`;
  }
}

/** `entry_order` has each direction by itself, to be read forwards. */
const byPlace = ({ field, descending }: OrderIndex): Sql =>
  typeof field === 'string' && descending ? sql`place desc` : sql`place`;

function orderedScanFor({ states, conditions }: Criteria, order: Order): OrderedScan | undefined {
  const first = order.by === 'fields' ? order.terms[0] : undefined;
  if (!first) return undefined;
  const { subject: field, descending } = first;
  if (field === 'id') return { rest: conditions };
  if (field === 'updated_at' || (typeof field !== 'string' && !hasOrderIndex(field)))
    return undefined;
  // Its index lacks the entries that were never published.
  if (field === 'published_at' && states.length > 1) return undefined;
  // Drafts and deleted entries are usually few, and the index has them among all the others.
  if (!states.includes('published')) return undefined;
  const rest = conditions.filter((each) => each.kind !== 'range' || each.subject !== field);
  return { index: { field, descending }, rest };
}
