import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import { newId, now } from '../platform/database/tables.js';
import type { WriteEvent } from '../platform/events/write-events.js';
import { fetchPage, type Page, type PageWindow } from '../platform/paging/paging.js';
import type { AuditRecordDto } from './audit.dto.js';

declare module '../platform/database/tables.js' {
  interface Tables {
    audit_log: AuditRecordDto;
  }
}

/** Keeps an insert within both engines' limits on parameters. */
const ROWS_AN_INSERT = 1_000;

@Injectable()
export class AuditRepository {
  constructor(private readonly database: Database) {}

  /** Adds a row for each id. */
  async record({ action, actor, ids }: WriteEvent): Promise<void> {
    const rows = ids.map((id) => ({
      id: newId(),
      tenant_id: actor.tenantId,
      user_id: actor.userId,
      action,
      resource_type: action.slice(0, action.indexOf('.')),
      resource_id: id,
      created_at: now(),
    }));
    while (rows.length > 0) {
      const batch = rows.splice(0, ROWS_AN_INSERT);
      await this.database.query.insertInto('audit_log').values(batch).execute();
    }
  }

  page(tenantId: string, window: PageWindow, action?: string): Promise<Page<AuditRecordDto>> {
    const all = this.database.query
      .selectFrom('audit_log')
      .selectAll()
      .where('tenant_id', '=', tenantId)
      .orderBy('id', 'desc');
    const chosen = action ? all.where('action', '=', action) : all;
    return this.database.scan(() => fetchPage(chosen, window, (row) => row));
  }
}
