import pg from 'pg';
import { keysTableSql } from '../../ports/store-database.js';
import { hasCode } from '../driver-errors.js';
import { assertOwnKeyspace } from '../setup-checks.js';
import { LedgerError } from '../transaction.js';
import { functionsV1 } from './functions.js';
import type { Settings } from './options.js';
import { outboxSchemaV1, outboxSchemaV2 } from './outbox-schema.js';

/** One change to the ledger's tables. Once released, it never changes: add another. */
interface Migration {
  readonly name: string;
  /** `schema` is already quoted. */
  statements(schema: string): string[];
}

const MIGRATIONS: readonly Migration[] = [
  {
    name: 'receipts-1',
    // The primary key is the fence. Of two transactions that insert one key, only one commits.
    statements: (schema) => [
      `create table ${schema}.receipts (
      tenant_id text collate "C" not null,
      idempotency_key text collate "C" not null,
      user_id text collate "C" not null,
      method text not null,
      path text not null,
      fingerprint text not null,
      status smallint not null,
      payload bytea not null,
      created_at timestamptz not null,
      expires_at timestamptz not null,
      primary key (tenant_id, idempotency_key, user_id)
    )`,
      `create index on ${schema}.receipts (expires_at)`,
    ],
  },
  { name: 'outbox-1', statements: (schema) => outboxSchemaV1(`${schema}.outbox`) },
  { name: 'keys-1', statements: (schema) => keysTableSql(`${schema}.keys`) },
  { name: 'outbox-2', statements: (schema) => outboxSchemaV2(`${schema}.outbox`) },
  { name: 'work-1', statements: (schema) => [listHalfDoneSteps(schema)] },
  {
    name: 'application-1',
    statements: (schema) => [
      `create table ${schema}.application (
      only_row boolean primary key default true check (only_row),
      keyspace text not null
    )`,
    ],
  },
  { name: 'functions-1', statements: functionsV1 },
];

/**
 * Gives steps whose key has no answer a row of unfinished work, and keeps them from expiring. The
 * row's id and body are those that `workflows/work-record.ts` makes.
 */
function listHalfDoneSteps(schema: string): string {
  const name = (row: string): string => `case when left(${row}.user_id, 1) = chr(31)
        then substr(${row}.user_id, 2)::json else json_build_array(1, ${row}.user_id, '', '', '') end`;
  const part = (row: string, index: number): string => `(${name(row)}) ->> ${index}`;
  const sameOwner = [1, 2, 3].map((index) => `${part('answer', index)} = ${part('step', index)}`);
  return `with steps as (
      update ${schema}.receipts step set expires_at = '9999-01-01Z'
      where expires_at > now() and ${part('step', 4)} <> '' and not exists (
        select from ${schema}.receipts answer
        where answer.tenant_id = step.tenant_id and answer.idempotency_key = step.idempotency_key
          and answer.expires_at > now() and ${part('answer', 4)} = ''
          and ${sameOwner.join(' and ')})
      returning tenant_id, idempotency_key, method, path, created_at, user_id,
        left(user_id, -length(to_json(${part('step', 4)})::text) - 1) as prefix
    )
    insert into ${schema}.outbox (id, topic, tenant_id, not_before, due_at, attempts, body)
    select distinct on (tenant_id, idempotency_key, prefix)
      left(encode(sha256(convert_to(
        concat_ws(chr(10), tenant_id, idempotency_key, prefix), 'UTF8')), 'hex'), 32)::uuid,
      'onceward:steps', tenant_id, created_at, created_at, 1,
      json_build_object('v', 1, 'payload', json_build_object('v', 1, 'userId', user_id,
        'key', idempotency_key, 'name', method || ' ' || path))::text
    from steps order by tenant_id, idempotency_key, prefix, created_at`;
}

const UNDEFINED_TABLE = '42P01';
const INSUFFICIENT_PRIVILEGE = '42501';

/** One statement that applies what is missing. Its lock makes concurrent runs take turns. */
export function schemaSql(name: string): string {
  const schema = `"${name}"`;
  const steps = MIGRATIONS.map(
    (migration) => `
  if not exists (select from ${schema}.migrations where name = '${migration.name}') then
    ${migration.statements(schema).join(';\n    ')};
    insert into ${schema}.migrations values ('${migration.name}');
  end if;`,
  );
  return `do $onceward$ begin
  perform pg_advisory_xact_lock(hashtext('onceward'), hashtext('${name}'));
  if not exists (select from pg_namespace where nspname = '${name}') then
    create schema ${schema};
  end if;
  create table if not exists ${schema}.migrations (name text primary key);
${steps.join('\n')}
end $onceward$;
`;
}

/** Looks first, so that an ordinary boot takes no lock and needs no right to create. */
export async function migrate(pool: pg.Pool, { schema, createTables }: Settings): Promise<void> {
  const missing = await missingMigrations(pool, schema);
  if (missing.length === 0) return;
  const refuse = (reason: string): LedgerError =>
    new LedgerError(
      `PgLedger's schema ${schema} lacks ${missing.join(', ')}, and ${reason}. ` +
        `Run the SQL that PgLedger.sql('${schema}') gives.`,
    );
  if (!createTables) throw refuse('createTables is false');
  try {
    // At a stricter level, whoever waited for the lock would not see what was done meanwhile.
    await pool.query(`begin isolation level read committed; ${schemaSql(schema)} commit`);
  } catch (error) {
    if (!hasCode(error, INSUFFICIENT_PRIVILEGE)) throw error;
    throw refuse(`this role may not create them (${(error as Error).message})`);
  }
}

async function missingMigrations(pool: pg.Pool, schema: string): Promise<string[]> {
  const names = MIGRATIONS.map(({ name }) => name);
  try {
    const { rows } = await pool.query<{ name: string }>(`select name from "${schema}".migrations`);
    return names.filter((name) => !rows.some((row) => row.name === name));
  } catch (error) {
    if (hasCode(error, UNDEFINED_TABLE)) return names;
    throw error;
  }
}

/** Marks the schema as this application's, and rejects if it is another's. */
export async function claimSchema(pool: pg.Pool, schema: string, keyspace: string): Promise<void> {
  const table = `"${schema}".application`;
  await pool.query(`begin isolation level read committed;
    insert into ${table} (keyspace) values (${pg.escapeLiteral(keyspace)}) on conflict do nothing;
    commit`);
  const { rows } = await pool.query<{ keyspace: string }>(`select keyspace from ${table}`);
  assertOwnKeyspace(rows[0]?.keyspace, keyspace, {
    belongs: `PgLedger's schema ${schema} belongs`,
    separate: "new PgLedger(pool, { schema: 'shop_ledger' })",
    release: `run: delete from ${table}`,
  });
}
