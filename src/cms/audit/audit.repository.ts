import { Injectable } from '@nestjs/common';
import { sql, type SelectQueryBuilder } from 'kysely';
import { Database } from '../platform/database/database.js';
import { firstIdAt, type Tables } from '../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../platform/paging/paging.js';
import { Sealer } from '../platform/secrets/sealer.js';
import { AuditCounts } from './audit-counts.js';
import { selectsAction, spellingsOf, type AuditFilter } from './audit-filter.js';
import type { AuditActorDto, AuditRecordDto } from './audit.dto.js';
import { COLUMNS, type AuditRow } from './audit.tables.js';

/** A row's id and its time are taken one after the other, so they may differ by a little. */
const ID_SLACK_MS = 60_000;

type Rows = SelectQueryBuilder<Tables, 'audit_log', object>;

@Injectable()
export class AuditRepository {
  constructor(
    private readonly database: Database,
    private readonly counts: AuditCounts,
    private readonly sealer: Sealer,
  ) {}

  page(tenantId: string, filter: AuditFilter, window: PageWindow): Promise<Page<AuditRecordDto>> {
    return this.database.scan(() =>
      filter.resourceId === undefined
        ? this.pageOfLog(tenantId, filter, window)
        : fetchPage(
            this.ofResource(tenantId, filter.resourceId, filter)
              .select(COLUMNS)
              .orderBy('id', 'desc'),
            window,
            (row) => this.toRecord(row),
          ),
    );
  }

  /** Steps through the index from one user to the next, so the cost follows their number. */
  async actors(tenantId: string, filter: AuditFilter): Promise<AuditActorDto[]> {
    const rows = this.visibleRows(tenantId, filter);
    const first = rows.select('user_id').orderBy('user_id').limit(1);
    const previous = sql.ref<string>('actors.user_id');
    const name = rows
      .select('actor')
      .where('user_id', '=', previous)
      .orderBy('action', 'desc')
      .orderBy('id', 'desc')
      .limit(1);
    const query = sql<AuditActorDto>`
      with recursive actors (user_id) as (
        select ${first}
        union all
        select ${first.where('user_id', '>', previous)} from actors where user_id is not null
      )
      select user_id, ${name} as actor from actors where user_id is not null`;
    return this.database.scan(async () => (await query.execute(this.database.query)).rows);
  }

  private ofResource(tenantId: string, resourceId: string, filter: AuditFilter): Rows {
    const { action, userId } = filter;
    let rows = this.visibleRows(tenantId, filter).where(
      'resource_id',
      'in',
      spellingsOf(resourceId),
    );
    // One resource has few rows. These are written so that no other index can seem better.
    if (userId !== undefined) rows = rows.where(sql`user_id || ''`, '=', userId);
    if (action === undefined) return rows;
    return rows.where(
      sql`substr(action || '.', 1, ${sql.lit(action.length + 1)})`,
      '=',
      `${action}.`,
    );
  }

  private async pageOfLog(
    tenantId: string,
    filter: AuditFilter,
    window: PageWindow,
  ): Promise<Page<AuditRecordDto>> {
    const { action, userId, from, to } = filter;
    const byAction = await this.counts.byAction(tenantId, userId);
    const counts = [...byAction].filter(([name]) => selectsAction(filter, name));
    if (counts.length === 0) return { data: [], total_count: 0, ...window };

    const all = this.visibleRows(tenantId, filter);
    const ofUser = userId === undefined ? all : all.where('user_id', '=', userId);
    // The indexes hold each action's rows in order, so a page is merged from the newest of each.
    const runs =
      (action ?? userId) === undefined
        ? [all]
        : counts.map(([name]) => ofUser.where('action', '=', name));
    const total_count =
      (from ?? to) === undefined
        ? counts.reduce((sum, [, records]) => sum + records, 0)
        : await this.count(runs);
    const rows = window.offset < total_count ? await this.newest(tenantId, runs, window) : [];
    return { data: rows.map((row) => this.toRecord(row)), total_count, ...window };
  }

  private visibleRows(tenantId: string, { from, to, hiddenResources }: AuditFilter): Rows {
    let rows = this.database.query.selectFrom('audit_log').where('tenant_id', '=', tenantId);
    for (const resource of hiddenResources) {
      rows = rows.where('action', 'not like', `${resource}.%`);
    }
    if (from !== undefined) {
      const firstId = firstIdAt(Date.parse(from) - ID_SLACK_MS);
      rows = rows.where('id', '>=', firstId).where('created_at', '>=', from);
    }
    if (to !== undefined) {
      const nextId = firstIdAt(Date.parse(to) + ID_SLACK_MS);
      rows = rows.where('id', '<', nextId).where('created_at', '<=', to);
    }
    return rows;
  }

  private async count(runs: Rows[]): Promise<number> {
    const counts = runs.map((run) => run.select(sql`count(*)`.as('records')));
    const { total } = await this.database.query
      .selectNoFrom(sql<number>`${sql.join(counts, sql` + `)}`.as('total'))
      .executeTakeFirstOrThrow();
    return total;
  }

  private newest(tenantId: string, runs: Rows[], window: PageWindow): Promise<AuditRow[]> {
    const { limit, offset } = window;
    const heads = runs.map(
      (run) =>
        sql`select id from ${run
          .select('id')
          .orderBy('id', 'desc')
          .limit(offset + limit)} as head`,
    );
    const ids = sql<string>`(
      select id from (${sql.join(heads, sql` union all `)}) as heads
      order by id desc limit ${limit} offset ${offset}
    )`;
    return this.database.query
      .selectFrom('audit_log')
      .select(COLUMNS)
      .where('tenant_id', '=', tenantId)
      .where('id', 'in', ids)
      .orderBy('id', 'desc')
      .execute();
  }

  private toRecord(row: AuditRow): AuditRecordDto {
    const changes = JSON.parse(row.changes ?? 'null') as AuditRecordDto['changes'];
    if (row.action !== 'webhook.update' || !changes?.url) return { ...row, changes };
    // A webhook's origin is stored sealed, since a host name can be a credential.
    const [from = null, to = null] = [changes.url.from, changes.url.to].map((origin) =>
      this.sealer.open(String(origin), row.resource_id),
    );
    return { ...row, changes: { ...changes, url: { from, to } } };
  }
}
