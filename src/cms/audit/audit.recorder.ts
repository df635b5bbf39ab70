import { Injectable } from '@nestjs/common';
import { sql, type CompiledQuery, type Expression } from 'kysely';
import { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';
import { newId, now } from '../platform/database/tables.js';
import type { WriteEvent } from '../platform/events/write-events.js';
import { COLUMNS, type AuditRow } from './audit.tables.js';

/** Keeps an insert within both engines' limits on parameters. */
const ROWS_AN_INSERT = 1_000;
/** A title may be as long as a body. */
const NAME_START = /^.{0,200}/su;

@Injectable()
export class AuditRecorder {
  /** Nearly every write makes just this one. */
  private readonly insertOne: (row: AuditRow) => CompiledQuery;

  constructor(private readonly database: Database) {
    this.insertOne = precompile((row: AuditRow) =>
      database.query
        .insertInto('audit_log')
        .values(Object.fromEntries(COLUMNS.map((c) => [c, row[c]])) as unknown as AuditRow),
    );
  }

  /** Adds a row for each id. They travel with the transaction's next query, or its commit. */
  async record(event: WriteEvent): Promise<void> {
    const rows = rowsOf(event);
    const [first] = rows;
    if (first?.actor && rows.length === 1) {
      this.database.defer(this.insertOne(first));
      return;
    }
    while (rows.length > 0) {
      const batch = rows
        .splice(0, ROWS_AN_INSERT)
        .map((row) => (row.actor ? row : { ...row, actor: nameOf(row.user_id) }));
      const insert = this.database.query.insertInto('audit_log').values(batch);
      // So that the statements of large events don't pile up in memory.
      if (batch.length === ROWS_AN_INSERT) await insert.execute();
      else this.database.defer(insert);
    }
  }
}

function rowsOf({ action, actor, ids, names, changes }: WriteEvent): AuditRow[] {
  const resource_type = action.slice(0, action.indexOf('.'));
  // These are known by a name in the first place.
  const shown = names ?? (['schema', 'config', 'idempotency'].includes(resource_type) ? ids : []);
  return ids.map((id, index) => ({
    id: newId(),
    tenant_id: actor.tenantId,
    user_id: actor.userId,
    actor: actor.name ?? null,
    action,
    resource_type,
    resource_id: id,
    resource_name: shown[index]?.match(NAME_START)?.[0] ?? null,
    changes: changes ? JSON.stringify(changes) : null,
    created_at: now(),
  }));
}

function nameOf(userId: string): Expression<string | null> {
  return sql`coalesce(
    (select email from users where id = ${userId}),
    (select name from api_keys where id = ${userId})
  )`;
}
