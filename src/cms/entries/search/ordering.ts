import { sql } from 'kysely';
import { allOf, anyOf, type Sql } from './dialect.js';
import { keyTermsOf, type Order, type Position } from './query.model.js';
import type { RowTests } from './row-tests.js';

/** An order as SQL. A query in it selects `id`, and its keys as `key0`, `key1` and so on. */
export class Ordering {
  /** Whether each key descends. */
  private readonly directions: boolean[];
  readonly idDescends: boolean;

  constructor(
    private readonly order: Order,
    private readonly tests: RowTests,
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
    const { order, tests } = this;
    const ofEntry = (expression: (row: string) => Sql): Sql =>
      isEntry
        ? expression('hit')
        : sql`(select ${expression('entry')} from entries as entry where entry.id = hit.id)`;
    if (order.by === 'rank') {
      const cases = order.ranks.map(
        (rank, at) => sql`when ${tests.test(rank, 'hit')} then ${sql.lit(String(at))}`,
      );
      return [sql`case ${sql.join(cases, sql` `)} else ${sql.lit(String(cases.length))} end`];
    }
    return keyTermsOf(order.terms).map(({ subject }) =>
      typeof subject === 'string'
        ? ofEntry((row) => tests.keyOf(subject, row))
        : tests.keyOf(subject, 'hit'),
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
