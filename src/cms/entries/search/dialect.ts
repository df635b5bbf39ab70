import { sql, type RawBuilder } from 'kysely';
import type { EngineName } from '../../platform/database/engines/engine.js';

export type Sql = RawBuilder<unknown>;

/** Met by an entry that has any of these terms, whole or as the start of one. */
export interface TermChoice {
  terms: string[];
  isPrefix: boolean;
}

/** The SQL that the databases spell differently. Columns are those of the nearest table that has them. */
export interface Dialect {
  /** A member of `data`, as the JSON text that is stored. */
  memberJson(name: string): Sql;
  memberText(name: string): Sql;
  /** Selects the items of a list in `data`, each as the JSON text `item`. */
  memberItems(name: string): Sql;
  /** A member of `sort_keys`, to be compared by its bytes. */
  sortKey(name: string): Sql;
  includes(text: Sql, part: string): Sql;
  startsWith(text: Sql, part: string): Sql;
  includesInAnyCase(text: Sql, part: string, atStart: boolean): Sql;
  /** It takes any number of ids as one parameter, so the statement is the same for all. */
  isAmong(column: Sql, ids: readonly string[]): Sql;
  /** Selects, as `id`, the entries that meet all the choices, from the full-text index. */
  fullText(scope: string, choices: TermChoice[]): Sql;
  /** Ends a subquery so that its order is kept, and the query around it reads only what it needs. */
  readonly fence: Sql;
}

const sqlite: Dialect = {
  memberJson: (name) => sql`data -> ${`$.${name}`}`,
  memberText: (name) => sql`data ->> ${`$.${name}`}`,
  memberItems: (name) => sql`select data -> fullkey as item from json_each(data, ${`$.${name}`})`,
  sortKey: (name) => sql`sort_keys ->> ${`$.${name}`}`,
  includes: (text, part) => sql`instr(${text}, ${part}) > 0`,
  startsWith: (text, part) => sql`instr(${text}, ${part}) = 1`,
  includesInAnyCase: (text, part, atStart) =>
    sql`${text} glob ${`${atStart ? '' : '*'}${globOf(part)}*`}`,
  isAmong: (column, ids) => sql`${column} in (select value from json_each(${JSON.stringify(ids)}))`,
  fullText(scope, choices) {
    const match = choices.map(({ terms, isPrefix }) =>
      terms.map((term) => `"${scope}${term}"${isPrefix ? '*' : ''}`).join(' OR '),
    );
    return sql`select entry_id as id from entry_search cross join entry_index
      on seq = entry_search.rowid where entry_search match ${`(${match.join(') AND (')})`}
      union all select entry_id from entry_index_waiting
      where scope = ${scope} and ${hasTerms(sqlite, choices)}`;
  },
  fence: sql`limit -1 offset 0`,
};

const postgres: Dialect = {
  memberJson: (name) => sql`(data::json -> ${name}::text)::text`,
  memberText: (name) => sql`data::json ->> ${name}::text`,
  // An entry in the bin may hold a value that is no list.
  memberItems: (name) => sql`select value::text as item
    from (select data::json -> ${name}::text as list) as member, json_array_elements(
      case when json_typeof(list) = 'array' then list else json_build_array(list) end)`,
  sortKey: (name) => sql`(sort_keys ->> ${name}::text) collate "C"`,
  includes: (text, part) => sql`strpos(${text}, ${part}) > 0`,
  startsWith: (text, part) => sql`strpos(${text}, ${part}) = 1`,
  includesInAnyCase: (text, part, atStart) =>
    sql`${text} ~ ${(atStart ? '^' : '') + regexOf(part)}`,
  isAmong: (column, ids) =>
    sql`${column} = any(array(select json_array_elements_text(${JSON.stringify(ids)}::json)))`,
  fullText(scope, choices) {
    const match = choices.map(({ terms, isPrefix }) =>
      terms.map((term) => `'${scope}${term}'${isPrefix ? ':*' : ''}`).join(' | '),
    );
    // Behind a subquery the words are unknown to the planner, which then always takes the index.
    return sql`select entry_id as id from entry_index
      where entry_terms(scope, terms) @@ (select ${`(${match.join(') & (')})`}::tsquery)`;
  },
  fence: sql`offset 0`,
};

export const DIALECTS: Record<EngineName, Dialect> = { sqlite, postgres };

/** Whether the nearest row of `entry_index` meets all the choices. */
export function hasTerms(dialect: Dialect, choices: TermChoice[]): Sql {
  const has = (term: string, isPrefix: boolean): Sql =>
    isPrefix
      ? dialect.includes(sql`terms`, ` ${term}`)
      : dialect.includes(sql`terms || ' '`, ` ${term} `);
  return allOf(
    choices.map(({ terms, isPrefix }) => anyOf(terms.map((term) => has(term, isPrefix)))),
  );
}

export const allOf = (tests: Sql[]): Sql => joined(tests, 'and') ?? sql`1 = 1`;
export const anyOf = (tests: Sql[]): Sql => joined(tests, 'or') ?? sql`1 = 0`;

/** As a balanced tree, since SQLite limits an expression's depth. */
function joined(tests: Sql[], word: 'and' | 'or'): Sql | undefined {
  if (tests.length <= 1) return tests[0];
  const half = tests.length >> 1;
  const [left, right] = [joined(tests.slice(0, half), word), joined(tests.slice(half), word)];
  return sql`(${left} ${sql.raw(word)} ${right})`;
}

export function isOneOf(column: Sql, values: readonly unknown[]): Sql {
  if (values.length === 0) return anyOf([]);
  return values.length === 1
    ? sql`${column} = ${values[0]}`
    : sql`${column} in (${sql.join(values)})`;
}

/** No letter beyond this one has a case. */
const LAST_CASED = 0x1e943;

let variantsByLetter: Map<string, string> | undefined;

/** The same for all cases of a letter, such as `Σ`, `σ` and `ς`. */
function caseless(letter: string): string {
  return letter.toLowerCase().toUpperCase().replace('\u0307', '');
}

function listVariants(): Map<string, string> {
  const variants = new Map<string, string>();
  for (let codePoint = 0; codePoint <= LAST_CASED; codePoint++) {
    const letter = String.fromCodePoint(codePoint);
    if (!/\p{Changes_When_Casemapped}/u.test(letter)) continue;
    variants.set(caseless(letter), (variants.get(caseless(letter)) ?? '') + letter);
  }
  return variants;
}

/**
 * A pattern for text in any letter case, with each letter's cases listed in brackets. SQLite knows
 * the case of ASCII only, and PostgreSQL's knowledge depends on its locale.
 */
function anyCase(text: string, escape: (character: string) => string): string {
  const variants = (variantsByLetter ??= listVariants());
  return Array.from(text, (character) => {
    const cases = variants.get(caseless(character));
    return cases ? `[${cases}]` : escape(character);
  }).join('');
}

const globOf = (text: string): string =>
  anyCase(text, (character) => character.replace(/[*?[]/, '[$&]'));

const regexOf = (text: string): string =>
  anyCase(text, (character) => character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'));
