import type { SqlStatement } from '../sql/sql.js';

/**
 * Version 1 of the functions that every keyed request calls. PostgreSQL keeps a function's plans,
 * also behind a pooler, which spares it a quarter of its work for a checkout. A plan must stay good
 * as its table grows, so the primary key is the only way to a row: sequential scans are off, and
 * `is true` hides a condition from the index on `expires_at`.
 *
 * Where another holder of the key came first, they raise an error. So a commit can follow them
 * with no wait for a result. `schema` is quoted. Migrations run these statements, so they never change.
 */
export function functionsV1(schema: string): string[] {
  const plpgsql = 'language plpgsql set enable_seqscan = off as';
  const raiseUnlessFound = `if not found then
    raise lock_not_available using message = 'onceward: another holder of this key came first';
  end if;`;
  const theKey = 'tenant_id = tenant and idempotency_key = key';
  const theLease = 'id = work_id and (holder is null or owner = holder)';
  return [
    `create function ${schema}.has_receipts(tenant text, key text) returns boolean
stable ${plpgsql} $$ begin
  return exists (select from ${schema}.receipts where ${theKey});
end $$`,

    `create function ${schema}.add_receipt(
  tenant text, key text, holder text, text, text, text, smallint, bytea, created float8, expires float8
) returns void ${plpgsql} $$ begin
  insert into ${schema}.receipts as taken (tenant_id, idempotency_key, user_id,
    method, path, fingerprint, status, payload, created_at, expires_at)
  values (tenant, key, holder, $4, $5, $6, $7, $8, to_timestamp(created), to_timestamp(expires))
  on conflict (tenant_id, idempotency_key, user_id) do update
  set method = $4, path = $5, fingerprint = $6, status = $7, payload = $8,
    created_at = excluded.created_at, expires_at = excluded.expires_at
  where taken.expires_at <= statement_timestamp();
  ${raiseUnlessFound}
end $$`,

    `create function ${schema}.expire_receipts(
  tenant text, key text, holder text, steps_from text, steps_to text, expires float8
) returns void ${plpgsql} $$ begin
  update ${schema}.receipts set expires_at = to_timestamp(expires)
  where ${theKey} and (expires_at > statement_timestamp()) is true
    and (user_id = holder or user_id > steps_from and user_id < steps_to);
end $$`,

    `create function ${schema}.add_work(work_id uuid, holder uuid, text, text, text, ttl_ms float8)
returns void language plpgsql as $$ begin
  insert into ${schema}.outbox (id, owner, topic, tenant_id, body, attempts, not_before, due_at)
  values (work_id, holder, $3, $4, $5, 1,
    statement_timestamp(), statement_timestamp() + ttl_ms * interval '1 ms');
end $$`,

    `create function ${schema}.hold_work(work_id uuid, holder uuid, attempt integer)
returns void ${plpgsql} $$ begin
  update ${schema}.outbox set attempts = coalesce(attempt, attempts) where ${theLease};
  ${raiseUnlessFound}
end $$`,

    `create function ${schema}.remove_work(work_id uuid, holder uuid)
returns void ${plpgsql} $$ begin
  delete from ${schema}.outbox where ${theLease};
  ${raiseUnlessFound}
end $$`,
  ];
}

/** A statement that calls one function. `name` has its schema. */
export function callOf(name: string, parameters: readonly unknown[]): SqlStatement {
  return { sql: `select ${name}(${placeholders(0, parameters)})`, parameters, calls: name };
}

/** One statement that makes the calls of `first`, and then that of `second`. */
export function bothCalls(first: SqlStatement, second: SqlStatement): SqlStatement {
  const next = `${second.calls}(${placeholders(first.parameters.length, second.parameters)})`;
  const parameters = [...first.parameters, ...second.parameters];
  return { sql: `${first.sql}, ${next}`, parameters, calls: first.calls };
}

function placeholders(used: number, parameters: readonly unknown[]): string {
  return parameters.map((_, index) => `$${used + index + 1}`).join(', ');
}
