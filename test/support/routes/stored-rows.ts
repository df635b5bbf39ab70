import type { EngineName, TestDatabase } from '../test-database.js';

/** Written on a timer, whatever the requests do. */
const IN_BACKGROUND = ['media_orphans', 'idempotency_activity'];

/** SQLite's full-text index is left out: it mirrors `entry_index`, and keeps rows of its own. */
const SELECTS: Record<EngineName, string> = {
  sqlite: `
    select t.name, 'select ''' || t.name || ''' || ' ||
      group_concat('quote("' || c.name || '")', ' || ') || ' as line from ' || t.name as statement
    from sqlite_master t, pragma_table_info(t.name) c
    where t.type = 'table' and t.name not like 'entry_search%' group by t.name`,
  postgres: `
    select tablename as name, format('select %L || t::text as line from %I t', tablename, tablename)
      as statement
    from pg_tables where schemaname = current_schema()`,
};

/** Gives a function that reads every row of every table, each as a line of text. */
export async function storedRows(engine: EngineName, database: TestDatabase) {
  const tables = await database.query(SELECTS[engine]);
  const all = tables
    .filter(({ name }) => !IN_BACKGROUND.includes(name))
    .map(({ statement }) => statement)
    .join(' union all ');
  return async () => new Set<string>((await database.query(all)).map(({ line }) => line));
}

export function changesBetween(before: Set<string>, after: Set<string>) {
  return {
    added: [...after].filter((line) => !before.has(line)),
    removed: [...before].filter((line) => !after.has(line)),
  };
}

export const NO_CHANGES = { added: [], removed: [] };
