import { raw, sql, type SqlDialect } from '../sql/sql.js';

const NOW = raw('statement_timestamp()');

/** Plain SQL can't raise an error, so this text is cast to a boolean. It then shows in the log. */
const TAKEN = 'onceward: another holder of this key came first';

/** PostgreSQL 13 or later, for `SqlLedger`. Times are `timestamptz`, on the database's clock. */
export const POSTGRES: SqlDialect = {
  placeholder: (position) => `$${position}`,
  time: {
    now: () => NOW,
    fromNow: (ms) => sql`${NOW} + ${`${Math.ceil(ms)} ms`}::interval`,
    from: (date) => sql`to_timestamp(${date.getTime() / 1000})`,
    read: (column) => sql`round(date_part('epoch', ${column}) * float8 '1000')::int8`,
  },
  hasOneWriter: false,
  skipLocked: raw('for update skip locked'),
  rowId: raw('ctid'),
  isAmong: (column, values) => sql`${column} = any(${values})`,
  isIn: (column, select) => sql`${column} = any(array(${select}))`,
  // A trigger gives the message its place, and its `due_at`, as its transaction commits.
  joinGroup: () => ({ due_at: null, added_by: raw('pg_current_xact_id()') }),
  isInGroupIndex: raw('added_by is null'),
  assert: (condition) =>
    sql`(case when ${condition} then 'true' else ${raw(`'${TAKEN}'`)} end)::boolean`,
  isFailedAssertion: (error) => String((error as Error | undefined)?.message).includes(TAKEN),
};
