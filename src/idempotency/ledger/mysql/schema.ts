import { hasCode } from '../driver-errors.js';
import { assertOwnKeyspace } from '../setup-checks.js';
import { raw, sql, type Sql } from '../sql/sql.js';
import { LedgerError } from '../transaction.js';
import { NO_SUCH_TABLE, TABLE_ACCESS_DENIED } from './errors.js';
import type { Settings } from './options.js';

/** Runs a statement by itself, and gives its rows. */
type Query = (statement: Sql) => Promise<Record<string, string>[]>;

/**
 * Text is kept as bytes: a collation would equate keys that differ in letter case or trailing spaces.
 * Together the three fill an index entry. Outside strict mode, a value that is too long is cut to its
 * column's length, and so could meet another: the check refuses it.
 */
const KEY_COLUMNS = `tenant_id varbinary(512) not null,
  idempotency_key varbinary(1024) not null,
  user_id varbinary(1536) not null,
  check (length(tenant_id) < 512 and length(idempotency_key) < 1024 and length(user_id) < 1536),
  primary key (tenant_id, idempotency_key, user_id),
  method blob not null,
  path mediumblob not null,
  fingerprint blob not null`;

const MESSAGE_COLUMNS = `id varbinary(36) not null primary key,
  topic varbinary(1020) not null,
  group_name varbinary(1020),
  tenant_id varbinary(1020) not null,
  attempts int not null default 0,
  error longblob,
  body longblob not null`;

/**
 * The changes to the ledger's tables. Once released, one never changes: add another. MySQL commits
 * each statement by itself, so each must bear being run twice, and by two replicas at once.
 * No table has an `auto_increment`, which would change the application's `last_insert_id()`.
 */
const MIGRATIONS: Readonly<Record<string, (prefix: string) => string[]>> = {
  'tables-1': (prefix) => [
    table(
      `${prefix}receipts`,
      `${KEY_COLUMNS},
  status smallint not null,
  payload longblob not null,
  created_at bigint not null,
  expires_at bigint not null,
  key by_expiry (expires_at)`,
    ),
    table(
      `${prefix}keys`,
      `${KEY_COLUMNS},
  version int not null,
  owner varbinary(255),
  status int,
  payload longblob,
  replay_count bigint not null,
  created_at bigint not null comment 'microseconds',
  expires_at bigint not null comment 'microseconds',
  key by_age (tenant_id, created_at),
  key by_expiry (expires_at)`,
    ),
    table(
      `${prefix}outbox`,
      `${MESSAGE_COLUMNS},
  place bigint,
  not_before bigint not null,
  due_at bigint,
  owner varbinary(36),
  lapses int not null default 0,
  key due (topic, due_at),
  key by_group (group_name, place),
  key leases (lapses, owner)`,
    ),
    table(
      `${prefix}outbox_groups`,
      `name varbinary(1020) not null primary key,
  last_place bigint not null`,
    ),
    table(
      `${prefix}outbox_dead`,
      `${MESSAGE_COLUMNS},
  died_at bigint not null,
  key by_time (died_at),
  key by_tenant (tenant_id, died_at)`,
    ),
    table(
      `${prefix}application`,
      `only_row tinyint not null primary key,
  keyspace blob not null`,
    ),
  ],
};

function table(name: string, columns: string): string {
  return `create table if not exists ${name} (\n  ${columns}\n) engine = InnoDB row_format = dynamic`;
}

function statementsOf(names: readonly string[], prefix: string): string[] {
  return [
    table(`${prefix}migrations`, 'name varbinary(64) not null primary key'),
    ...names.flatMap((name) => [
      ...(MIGRATIONS[name]?.(prefix) ?? []),
      `insert ignore into ${prefix}migrations values ('${name}')`,
    ]),
  ];
}

export function schemaSql(prefix: string): string {
  return `${statementsOf(Object.keys(MIGRATIONS), prefix).join(';\n')};\n`;
}

/** Looks first, so that an ordinary boot needs no right to create. */
export async function migrate(
  query: Query,
  { tablePrefix, createTables }: Settings,
): Promise<void> {
  const applied = await query(raw(`select name from ${tablePrefix}migrations`)).catch(
    (error: unknown) => {
      if (!hasCode(error, NO_SUCH_TABLE)) throw error;
      return [];
    },
  );
  const missing = Object.keys(MIGRATIONS).filter(
    (name) => !applied.some((row) => row.name === name),
  );
  if (missing.length === 0) return;
  const refuse = (reason: string): LedgerError =>
    new LedgerError(
      `MySqlLedger's tables ${tablePrefix}* lack ${missing.join(', ')}, and ${reason}. ` +
        `Run the SQL that MySqlLedger.sql('${tablePrefix}') gives.`,
    );
  if (!createTables) throw refuse('createTables is false');
  try {
    for (const statement of statementsOf(missing, tablePrefix)) await query(raw(statement));
  } catch (error) {
    if (!hasCode(error, TABLE_ACCESS_DENIED)) throw error;
    throw refuse(`this user may not create them (${(error as Error).message})`);
  }
}

/** Marks the tables as this application's, and rejects if they are another's. */
export async function claimTables(query: Query, prefix: string, keyspace: string): Promise<void> {
  const table = `${prefix}application`;
  await query(
    sql`insert into ${raw(table)} values (1, ${keyspace}) on duplicate key update only_row = 1`,
  );
  const owner = (await query(raw(`select keyspace from ${table}`)))[0]?.keyspace;
  assertOwnKeyspace(owner, keyspace, {
    belongs: `MySqlLedger's tables ${prefix}* belong`,
    separate: "new MySqlLedger(pool, { tablePrefix: 'shop_ledger_' })",
    release: `run: delete from ${table}`,
  });
}

export async function assertTransactional(query: Query, settings: Settings): Promise<void> {
  const tables = await query(sql`select t.table_name as name, t.engine as engine
    from information_schema.tables t join information_schema.engines e on e.engine = t.engine
    where t.table_schema = database() and t.table_type <> 'SEQUENCE' and e.transactions <> 'YES' order by 1`);
  const unsafe = tables.filter(({ name = '' }) => !settings.nonTransactionalTables.includes(name));
  if (unsafe.length === 0) return;
  throw new LedgerError(
    `A rollback would not undo writes to ${unsafe.map(({ name, engine }) => `${name} (${engine})`).join(', ')}, ` +
      'so a retry could repeat them. Run ALTER TABLE … ENGINE = InnoDB on each. If a repeated ' +
      "write does no harm, name the table in MySqlLedger's option nonTransactionalTables.",
  );
}

/** In lower case. A `select` that calls one may write. */
export async function storedFunctions(query: Query): Promise<string[]> {
  const rows = await query(sql`select routine_name as name from information_schema.routines
    where routine_type = 'FUNCTION' and routine_schema <> 'sys'`);
  return rows.map(({ name = '' }) => name.toLowerCase());
}
