import { joined, raw, sql, type SqlDialect } from '../sql/sql.js';

/** Since the epoch, at the start of the statement. `unix_timestamp()` would go through the session's time zone. */
export const NOW_IN_MICROSECONDS = "timestampdiff(microsecond, '1970-01-01', utc_timestamp(6))";
const NOW = raw(`(${NOW_IN_MICROSECONDS} div 1000)`);

/** MySQL 8 and MariaDB 10.11, or later. Times are milliseconds since the epoch, on the database's clock. */
export const MYSQL: SqlDialect = {
  placeholder: () => '?',
  time: {
    now: () => NOW,
    fromNow: (ms) => sql`${NOW} + ${Math.ceil(ms)}`,
    from: (date) => sql`${date.getTime()}`,
    read: (column) => column,
  },
  hasOneWriter: false,
  skipLocked: raw('for update skip locked'),
  rowId: raw('tenant_id, idempotency_key, user_id'),
  isAmong: (column, values) =>
    values.length > 0 ? sql`${column} in (${joined(values)})` : raw('false'),
  isIn: (column, select) => sql`(${column}) in (select * from (${select}) as selected)`,
  // The message gets its place, and its `due_at`, as its transaction commits: see `placeInGroups`.
  joinGroup: () => ({ due_at: null }),
  isInGroupIndex: raw('place is not null'),
  // InnoDB locks each row that it looks at, so a scan would wait for every open transaction.
  byKey: (table) => sql`${table} force index (primary)`,
};
