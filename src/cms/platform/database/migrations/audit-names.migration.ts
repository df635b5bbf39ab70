import { sql, type RawBuilder } from 'kysely';
import { titleField } from '../../../../shared/entry-title.js';
import type { Migration, MigrationTools } from '../migration.js';

const BATCH_ROWS = 10_000;

export const auditNames: Migration = {
  name: 'audit-names',
  async up(tools) {
    const { db, progress } = tools;
    const { key } = tools.types;
    for (const column of ['actor', 'resource_name', 'changes']) {
      await sql`alter table audit_log add column ${sql.ref(column)} text`.execute(db);
    }
    await sql`
      create table audit_counts (
        tenant_id ${key} not null references tenants (id) on delete cascade,
        action ${key} not null,
        user_id ${key} not null,
        records bigint not null,
        counted_below ${key} not null,
        primary key (tenant_id, action, user_id)
      )`.execute(db);

    const { total } = (
      await sql<{ total: number }>`select count(*) as total from audit_log`.execute(db)
    ).rows[0] ?? { total: 0 };
    if (total > 0) {
      await sql`create table known_names (id ${key} primary key, name text)`.execute(db);
      await collectNames(tools);
      await nameRows(tools, total);
      await sql`drop table known_names`.execute(db);
      progress('indexing the audit log');
    }
    await sql`create index audit_log_by_user on audit_log (tenant_id, user_id, action, id)`.execute(
      db,
    );
    await sql`create index audit_log_by_resource on audit_log (tenant_id, resource_id, id)`.execute(
      db,
    );
  },
};

/** Once for each thing, however many rows there are about it. */
async function collectNames({ db, engine, progress }: MigrationTools): Promise<void> {
  await sql`
    insert into known_names
    select id, email from users
    union all select id, name from api_keys
    union all select id, name from tenants`.execute(db);

  const types = await sql<{
    id: string;
    definition: string;
  }>`select id, definition from content_types`.execute(db);
  for (const [index, type] of types.rows.entries()) {
    progress(`reading the titles of content type ${index + 1} of ${types.rows.length}`);
    const stored = JSON.parse(type.definition) as { definition: Parameters<typeof titleField>[0] };
    const field = titleField(stored.definition)?.name;
    if (!field) continue;
    const title =
      engine === 'sqlite' ? sql`data ->> ${`$."${field}"`}` : sql`data::json ->> ${field}::text`;
    await sql`
      insert into known_names
      select id, nullif(substr(${title}, 1, 200), '') from entries where type_id = ${type.id}`.execute(
      db,
    );
  }
}

async function nameRows({ db, progress }: MigrationTools, total: number): Promise<void> {
  const nameOf = (column: string): RawBuilder<unknown> =>
    sql`(select name from known_names where known_names.id = ${sql.ref(`audit_log.${column}`)})`;
  // A change to one tenant may be in another's log, which must not come to know its name.
  const inProperLog = sql`
    resource_id = tenant_id or tenant_id = (select tenant_id from users where users.id = user_id)`;
  const resourceName = sql`case
    when resource_type in ('schema', 'config', 'idempotency') then substr(resource_id, 1, 200)
    when resource_type <> 'tenant' or ${inProperLog} then ${nameOf('resource_id')}
  end`;

  let after = { tenant_id: '', id: '' };
  for (let done = 0; done < total; done += BATCH_ROWS) {
    progress(`${done} of ${total} audit rows have their names`);
    const rest = sql`(tenant_id, id) > (${after.tenant_id}, ${after.id})`;
    const { rows } = await sql<typeof after>`
      select tenant_id, id from audit_log where ${rest}
      order by tenant_id, id limit 1 offset ${BATCH_ROWS - 1}`.execute(db);
    const [last] = rows;
    const batch = last ? sql`${rest} and (tenant_id, id) <= (${last.tenant_id}, ${last.id})` : rest;
    await sql`
      update audit_log set actor = ${nameOf('user_id')}, resource_name = ${resourceName}
      where ${batch}`.execute(db);
    after = last ?? after;
  }
}
