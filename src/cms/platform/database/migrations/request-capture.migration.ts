import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const requestCapture: Migration = {
  name: 'request-capture',
  async up({ db, types: { key } }) {
    const statements = [
      sql`create table capture_rules (
        id ${key} not null primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        route_pattern text not null,
        method text,
        sample_rate double precision not null,
        retention_seconds integer not null,
        created_at ${key} not null
      )`,
      sql`create index capture_rules_by_tenant on capture_rules (tenant_id, id)`,

      // A tenant's captures are capped, so filters need no index. The long columns come last,
      // where SQLite doesn't have to step over them.
      sql`create table request_captures (
        id ${key} not null,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        captured_at ${key} not null,
        expires_at ${key} not null,
        size integer not null,
        user_id ${key},
        idempotency_key text,
        api text not null,
        method text not null,
        status_code integer not null,
        duration_ms double precision not null,
        request_body_state text not null,
        response_body_state text not null,
        path text not null,
        query text not null,
        request_headers text not null,
        response_headers text not null,
        request_body text not null,
        response_body text not null,
        primary key (tenant_id, id)
      )`,
      sql`create index request_captures_by_expiry on request_captures (expires_at)`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
