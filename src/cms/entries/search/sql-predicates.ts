import { sql } from 'kysely';
import { isList, type ValueField } from '../../content-types/content-type.model.js';
import type { Json } from '../../fields/field-handler.js';
import { takesEndings } from '../../fields/words.js';
import { MARKS, TIME_KEY_LENGTH, taggedName, tagsOf, type Mark } from '../indexing/layout.js';
import { hasPending, hasTranslation, isLinkOf, valueIn } from '../locales/fallback.js';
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
import type { Condition, LinkField, Scope, Search, Subject } from './query.model.js';

const MARKS_AMONG: Record<Search['among'], Mark[]> = {
  title: [MARKS.title],
  repeated: [MARKS.repeated],
  public: [MARKS.anywhere],
  all: [MARKS.anywhere, MARKS.private],
};

/** With `tags`, a word may stand in any of those views. The empty tag is the default locale's. */
export function choicesOf({ words, among }: Search, tags = ['']): TermChoice[] {
  return words.map((word, at) => ({
    terms: tags.flatMap((tag) => MARKS_AMONG[among].map((mark) => tag + mark + word)),
    isPrefix: at === words.length - 1 || takesEndings(word),
  }));
}

/** Where a field's links are in `entry_links`. The other side of a relation reads its rows backwards. */
export function linkColumnsOf(field: LinkField): { isOfField: Sql; own: Sql; other: Sql } {
  const [source, target] = [sql`entry_id`, sql`target_id`];
  return 'via' in field
    ? { isOfField: isLinkOf(field.viaField), own: target, other: source }
    : { isOfField: isLinkOf(field), own: source, other: target };
}

/**
 * Conditions as SQL predicates on one row of `entries`. They reach other tables through scalar subqueries,
 * never joins or `exists`: that leaves neither planner the choice of reading a whole table, which
 * both would take when their statistics are missing or old.
 */
export class SqlPredicates {
  constructor(private readonly dialect: Dialect) {}

  /** @param row The alias of the nearest `entries` in the query. */
  matchesRow(scope: Scope, conditions: Condition[], row: string): Sql {
    return allOf([
      ...(scope.type ? [sql`type_id = ${scope.type.id}`] : []),
      isVisible(scope),
      ...conditions.map((condition) => this.test(condition, row)),
    ]);
  }

  /** Whether the entry with this id has the scope's type and state, and meets the conditions. */
  matchesById(id: Sql, scope: Scope, conditions: Condition[], row = 'entry'): Sql {
    return sql`(select 1 from entries as ${sql.raw(row)}
      where ${sql.raw(row)}.id = ${id} and ${this.matchesRow(scope, conditions, row)}) is not null`;
  }

  /** Whether the nearest row of `entry_links` is a link that the condition asks for. */
  isLink({ ids, among }: Condition & { kind: 'links' }): Sql {
    const target = sql`target_id`;
    return allOf([
      ...(ids ? [isOneOf(target, ids)] : []),
      ...(among ? [this.matchesById(target, among, among.conditions, 'linked')] : []),
    ]);
  }

  /** Null if the entry has no value. */
  keyOf(subject: Subject, row: string): Sql {
    const alias = sql.raw(row);
    if (subject === 'id') return sql`${alias}.id`;
    if (typeof subject === 'string') {
      return sql`substr(${alias}.${sql.raw(subject)}, 1, ${sql.lit(TIME_KEY_LENGTH)})`;
    }
    const names = tagsOf(subject.view).map((tag) => taggedName(subject.name, tag));
    const keys = [...names, subject.name].map((name) => this.dialect.sortKey(name));
    return this.indexed(names.length > 0 ? sql`coalesce(${sql.join(keys)})` : sql.join(keys), row);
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
        const { field, text, matchCase, atStart } = condition;
        const value = valueIn(field, (name) => dialect.memberText(name));
        if (!matchCase) return dialect.includesInAnyCase(value, text, atStart);
        return atStart ? dialect.startsWith(value, text) : dialect.includes(value, text);
      }
      case 'present':
        // A translation's empty list has no sort key, and still hides the list that it would fall back on.
        if (typeof condition.subject !== 'string' && condition.subject.view) {
          const json = this.jsonOf(condition.subject);
          return isList(condition.subject) ? sql`${json} <> '[]'` : sql`${json} is not null`;
        }
        return sql`${this.keyOf(condition.subject, row)} is not null`;
      case 'state':
        return isOneOf(sql`state`, condition.states);
      case 'pending': {
        const { what, among, locale } = condition;
        const ofEntry = what === 'draft' ? sql`has_draft = 1` : sql`publish_at is not null`;
        return allOf([locale ? hasPending(locale, what) : ofEntry, isVisible(among)]);
      }
      case 'translated':
        return hasTranslation(condition.locale, condition.status);
      case 'links':
        return hasLink(row, condition.field, this.isLink(condition));
      case 'related': {
        const { field, target } = condition;
        const { other } = linkColumnsOf(field);
        return hasLink(row, field, this.matchesById(other, target, target.conditions, 'target'));
      }
      case 'search':
        return this.indexed(this.hasWords(condition), row);
      case 'any':
        return anyOf(condition.conditions.map((each) => this.test(each, row)));
      case 'all':
        return allOf(condition.conditions.map((each) => this.test(each, row)));
      case 'not':
        return sql`(${this.test(condition.condition, row)}) is not true`;
    }
  }

  private equals(subject: Subject, values: Json[], row: string): Sql {
    if (typeof subject === 'string') return isOneOf(sql.raw(`${row}.${subject}`), values);
    const { dialect } = this;
    const texts = values.map((value) => JSON.stringify(value));
    if (subject.multiple) {
      const hasItem = (
        name: string,
      ): Sql => sql`(select 1 from (${dialect.memberItems(name)}) as items
        where ${isOneOf(sql`item`, texts)} limit 1) is not null`;
      if (!subject.view) return hasItem(subject.name);
      const ifSet = (name: string): Sql =>
        sql`case when ${dialect.memberJson(name)} <> 'null' then ${hasItem(name)} end`;
      return valueIn(subject, ifSet);
    }
    if (subject.view) return isOneOf(this.jsonOf(subject), texts);
    const isEqual = isOneOf(dialect.memberJson(subject.name), texts);
    if (texts.length !== 1) return isEqual;
    // Finding the text is much quicker than parsing.
    return sql`(${dialect.includes(sql`data`, `"${subject.name}":${texts[0]}`)} and ${isEqual})`;
  }

  /** Null if the entry has no value in the field's view. */
  private jsonOf(field: ValueField): Sql {
    return valueIn(field, (name) => sql`nullif(${this.dialect.memberJson(name)}, 'null')`);
  }

  /** Tests the terms of the closest view that the nearest row of `entry_index` has. */
  private hasWords(search: Search): Sql {
    const { dialect } = this;
    return tagsOf(search.view).reduceRight(
      (otherwise, tag) => sql`case when ${dialect.sortKey(taggedName('', tag))} is not null
        then ${hasTerms(dialect, choicesOf(search, [tag]))} else ${otherwise} end`,
      hasTerms(dialect, choicesOf(search)),
    );
  }

  private indexed(expression: Sql, row: string): Sql {
    return sql`(select ${expression} from entry_index where entry_id = ${sql.raw(row)}.id)`;
  }
}

function hasLink(row: string, field: LinkField, test: Sql): Sql {
  const { isOfField, own } = linkColumnsOf(field);
  return sql`(select 1 from entry_links
    where ${own} = ${sql.raw(row)}.id and ${isOfField} and ${test} limit 1) is not null`;
}
