import { sql } from 'kysely';
import { NO_VALUE_PLACE, TIME_KEY_LENGTH, placeOf } from '../indexing/layout.js';
import { allOf, anyOf, type Sql } from './dialect.js';
import { keyTermsOf, type Order, type Position, type Bound } from './query.model.js';
import type { SqlPredicates } from './sql-predicates.js';

/** An order as SQL. A query in it selects `id`, and its keys as `key0`, `key1` and so on. */
export class Ordering {
  /** Whether each key descends. */
  private readonly directions: boolean[];
  readonly idDescends: boolean;

  constructor(
    private readonly order: Order,
    private readonly predicates: SqlPredicates,
  ) {
    if (order.by === 'rank') {
      this.directions = [false];
      this.idDescends = true;
    } else {
      this.directions = keyTermsOf(order.terms).map(({ descending }) => descending);
      this.idDescends = order.terms[this.directions.length]?.descending ?? false;
    }
  }

  get keyNames(): `key${number}`[] {
    return this.directions.map((_, at) => `key${at}` as const);
  }

  /** The keys of the row `hit`, which is one of `entries` or else has only an `id`. */
  keys(isEntry: boolean): Sql[] {
    const { order, predicates } = this;
    const ofEntry = (expression: (row: string) => Sql): Sql =>
      isEntry
        ? expression('hit')
        : sql`(select ${expression('entry')} from entries as entry where entry.id = hit.id)`;
    if (order.by === 'rank') {
      const cases = order.ranks.map(
        (rank, at) => sql`when ${predicates.test(rank, 'hit')} then ${sql.lit(String(at))}`,
      );
      return [sql`case ${sql.join(cases, sql` `)} else ${sql.lit(String(cases.length))} end`];
    }
    return keyTermsOf(order.terms).map(({ subject }) =>
      typeof subject === 'string'
        ? ofEntry((row) => predicates.keyOf(subject, row))
        : predicates.keyOf(subject, 'hit'),
    );
  }

  /** The terms of an `order by`, from the key at `from` on. */
  terms(id: Sql, from = 0): Sql {
    const byKeys = this.keyNames.map((name, at) =>
      sql.raw(`${name} ${this.directions[at] ? 'desc' : 'asc'} nulls last`),
    );
    return sql.join([
      ...byKeys.slice(from),
      sql`${id} ${sql.raw(this.idDescends ? 'desc' : 'asc')}`,
    ]);
  }

  /** Whether a row with these keys comes after the position. */
  after(keys: Sql[], id: Sql, position: Position): Sql {
    return keys.reduceRight(
      (onTie, key, at) => {
        const bound = position.keys[at] ?? null;
        if (bound === null) return allOf([sql`${key} is null`, onTie]);
        const isPast = sql`(${key} ${sql.raw(this.directions[at] ? '>=' : '<=')} ${bound}) is not true`;
        return anyOf([isPast, allOf([sql`${key} = ${bound}`, onTie])]);
      },
      sql`${id} ${sql.raw(this.idDescends ? '<' : '>')} ${position.id}`,
    );
  }
}

const REVERSED = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

const isUpper = ({ is }: Bound): boolean => is.startsWith('<');

/** A range of sort keys as one of places in `entry_order`, closed at both ends. */
export function placeBounds(bounds: Bound[], descending: boolean): Bound[] {
  if (bounds.length === 0) return [];
  const ends = bounds.map(({ is, key }) => ({
    is: descending ? REVERSED[is] : is,
    key: placeOf(key, descending),
  }));
  if (!ends.some(isUpper)) ends.push({ is: '<', key: NO_VALUE_PLACE });
  if (ends.every(isUpper)) ends.push({ is: '>=', key: '' });
  return ends;
}

/** Whether every place from this one on meets the bound. */
export function isPassedAt(place: string, bound: Bound): boolean {
  const distance = Buffer.compare(Buffer.from(place), Buffer.from(bound.key));
  return !isUpper(bound) && (distance > 0 || (distance === 0 && bound.is === '>='));
}

/**
 * Bounds on stored times that let through all that these do on their sort keys. Only the nearest of
 * each side is kept, since SQLite seeks by one.
 */
export function timeBounds(bounds: Bound[]): Bound[] {
  const lower = bounds.filter((end) => !isUpper(end)).map(({ key }) => key);
  const upper = bounds.filter(isUpper).map(({ key }) => `${key.slice(0, TIME_KEY_LENGTH)}Z`);
  const [from, to] = [lower.sort().at(-1), upper.sort().at(0)];
  const ends: Bound[] = [];
  if (from) ends.push({ is: '>=', key: from });
  if (to) ends.push({ is: '<=', key: to });
  return ends;
}
