import { sql } from 'kysely';
import type { Json } from '../../fields/field-handler.js';
import { takesEndings } from '../../fields/words.js';
import type { Visibility } from '../entry-access.js';
import { MARKS, TIME_KEY_LENGTH, type Mark } from '../indexing/layout.js';
import { isVisible } from '../storage/entry.tables.js';
import {
  allOf,
  anyOf,
  hasTerms,
  isOneOf,
  type Dialect,
  type Sql,
  type TermChoice,
} from './dialect.js';
import type { Collection, Condition, Search, Subject } from './query.model.js';

const MARKS_AMONG: Record<Search['among'], Mark[]> = {
  title: [MARKS.title],
  repeated: [MARKS.repeated],
  public: [MARKS.anywhere],
  all: [MARKS.anywhere, MARKS.private],
};

export function choicesOf({ words, among }: Search): TermChoice[] {
  return words.map((word, at) => ({
    terms: MARKS_AMONG[among].map((mark) => mark + word),
    isPrefix: at === words.length - 1 || takesEndings(word),
  }));
}

/** Whether the `entry_links` row in reach leads to a visible entry. */
export const leadsTo = (visible: Visibility): Sql =>
  sql`(select 1 from entries where entries.id = target_id and ${isVisible(visible)}) is not null`;

/**
 * Conditions as SQL predicates on one row of `entries`. They reach other tables through scalar subqueries,
 * never joins or `exists`: that leaves neither planner the choice of reading a whole table, which
 * both would take when their statistics are missing or old.
 */
export class SqlPredicates {
  constructor(private readonly dialect: Dialect) {}

  /** @param row The alias of the nearest `entries` in the query. */
  matchesRow(collection: Collection, conditions: Condition[], row: string): Sql {
    return allOf([
      sql`type_id = ${collection.type.id}`,
      isVisible(collection),
      ...conditions.map((condition) => this.test(condition, row)),
    ]);
  }

  /** Whether the entry with this id is in the collection, and meets the conditions. */
  matchesById(id: Sql, collection: Collection, conditions: Condition[], row = 'entry'): Sql {
    return sql`(select 1 from entries as ${sql.raw(row)}
      where ${sql.raw(row)}.id = ${id} and ${this.matchesRow(collection, conditions, row)}) is not null`;
  }

  /** Null if the entry has no value. */
  keyOf(subject: Subject, row: string): Sql {
    const alias = sql.raw(row);
    if (subject === 'id') return sql`${alias}.id`;
    if (typeof subject === 'string') {
      return sql`substr(${alias}.${sql.raw(subject)}, 1, ${sql.lit(TIME_KEY_LENGTH)})`;
    }
    return this.indexed(this.dialect.sortKey(subject.name), row);
  }

  test(condition: Condition, row: string): Sql {
    switch (condition.kind) {
      case 'equals':
        return this.equals(condition.subject, condition.values, row);
      case 'range': {
        const key = this.keyOf(condition.subject, row);
        return allOf(condition.bounds.map((end) => sql`${key} ${sql.raw(end.is)} ${end.key}`));
      }
      case 'contains': {
        const { dialect } = this;
        const value = dialect.memberText(condition.field.name);
        return condition.matchCase
          ? dialect.includes(value, condition.text)
          : dialect.includesInAnyCase(value, condition.text);
      }
      case 'present':
        return sql`${this.keyOf(condition.subject, row)} is not null`;
      case 'links': {
        const { field, ids, visible } = condition;
        const tests = [ids && isOneOf(sql`target_id`, ids), visible && leadsTo(visible)];
        return hasLink(row, field.name, allOf(tests.filter((test) => test !== undefined)));
      }
      case 'related': {
        const matches = this.matchesById(
          sql`target_id`,
          condition.target,
          [condition.condition],
          'target',
        );
        return hasLink(row, condition.field.name, matches);
      }
      case 'search':
        return this.indexed(hasTerms(this.dialect, choicesOf(condition)), row);
      case 'any':
        return anyOf(condition.conditions.map((each) => this.test(each, row)));
      case 'not':
        return sql`(${this.test(condition.condition, row)}) is not true`;
    }
  }

  private equals(subject: Subject, values: Json[], row: string): Sql {
    if (typeof subject === 'string') return isOneOf(sql.raw(`${row}.${subject}`), values);
    const { dialect } = this;
    const texts = values.map((value) => JSON.stringify(value));
    const isEqual = isOneOf(dialect.memberJson(subject.name), texts);
    if (texts.length !== 1) return isEqual;
    // Finding the text is much quicker than parsing.
    return sql`(${dialect.includes(sql`data`, `"${subject.name}":${texts[0]}`)} and ${isEqual})`;
  }

  private indexed(expression: Sql, row: string): Sql {
    return sql`(select ${expression} from entry_index where entry_id = ${sql.raw(row)}.id)`;
  }
}

function hasLink(row: string, field: string, test: Sql): Sql {
  return sql`(select 1 from entry_links
    where entry_id = ${sql.raw(row)}.id and field = ${field} and ${test} limit 1) is not null`;
}
