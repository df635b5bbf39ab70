import { EPOCH_MILLISECONDS, raw, sql, type SqlDialect } from '../sql/sql.js';

/** SQLite 3.43 or later, for `SqlLedger`. Its one writer needs no row locks. */
export const SQLITE: SqlDialect = {
  placeholder: () => '?',
  time: EPOCH_MILLISECONDS,
  hasOneWriter: true,
  skipLocked: raw(''),
  rowId: raw('rowid'),
  isAmong: (column, values) =>
    sql`${column} in (select value from json_each(${JSON.stringify(values)}))`,
  isIn: (column, select) => sql`${column} in (${select})`,
  joinGroup: (outbox, group, notBefore) => ({
    due_at: sql`case when not exists (select 1 from ${outbox} where group_name = ${group})
      then ${notBefore} end`,
  }),
  isInGroupIndex: raw('group_name is not null'),
};
