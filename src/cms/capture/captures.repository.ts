import { Injectable } from '@nestjs/common';
import { sql, type Expression, type SelectQueryBuilder, type SqlBool } from 'kysely';
import { Database } from '../platform/database/database.js';
import { now, type Tables } from '../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../platform/paging/paging.js';
import type { Api } from '../platform/server/listeners.js';
import type { BodyState, CaptureQueryDto } from './capture.dto.js';

export interface CaptureRow {
  id: string;
  tenant_id: string;
  captured_at: string;
  expires_at: string;
  /** The bytes of its texts, which count against the tenant's cap. */
  size: number;
  user_id: string | null;
  idempotency_key: string | null;
  api: Api;
  method: string;
  status_code: number;
  duration_ms: number;
  request_body_state: BodyState;
  response_body_state: BodyState;
  path: string;
  /** With its `?`, or empty. */
  query: string;
  /** A JSON object, as is `response_headers`. */
  request_headers: string;
  response_headers: string;
  request_body: string;
  response_body: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    request_captures: CaptureRow;
  }
}

const SUMMARY = [
  'id',
  'captured_at',
  'expires_at',
  'user_id',
  'idempotency_key',
  'method',
  'status_code',
  'duration_ms',
  'path',
  'query',
] as const;

export type SummaryRow = Pick<CaptureRow, (typeof SUMMARY)[number]>;

/** Small enough that no request waits long for SQLite's writer. */
const ROWS_A_DELETE = 500;

@Injectable()
export class CapturesRepository {
  constructor(private readonly database: Database) {}

  page(tenantId: string, filters: CaptureQueryDto, window: PageWindow): Promise<Page<SummaryRow>> {
    const { method, status, path, idempotency_key } = filters;
    let chosen = this.live(tenantId).select(SUMMARY).orderBy('id', 'desc');
    if (method) chosen = chosen.where('method', '=', method);
    if (status?.trim()) {
      const bound = (digit: string): number => Number(status.replace(/x/gi, digit));
      chosen = chosen.where('status_code', '>=', bound('0')).where('status_code', '<=', bound('9'));
    }
    if (idempotency_key) chosen = chosen.where('idempotency_key', '=', idempotency_key);
    if (path) chosen = chosen.where(pathHolds(path));
    return this.database.scan(() => fetchPage(chosen, window, (row) => row));
  }

  find(tenantId: string, id: string): Promise<CaptureRow | undefined> {
    return this.live(tenantId).selectAll().where('id', '=', id).executeTakeFirst();
  }

  async insert(rows: readonly CaptureRow[]): Promise<void> {
    await this.database.query.insertInto('request_captures').values(rows).execute();
  }

  delete(tenantId: string, id: string): Promise<SummaryRow | undefined> {
    return this.database.query
      .deleteFrom('request_captures')
      .where((row) => row.and({ tenant_id: tenantId, id }))
      .returning(SUMMARY)
      .executeTakeFirst();
  }

  deleteExpired(): Promise<void> {
    return this.deleteWhere(sql`expires_at <= ${now()}`);
  }

  async keepNewest(tenantId: string, cap: { captures: number; bytes: number }): Promise<void> {
    const firstOver = sql<{ id: string }>`select id from (
        select id, row_number() over newest as place, sum(size) over newest as bytes
        from request_captures where tenant_id = ${tenantId}
        window newest as (order by id desc rows unbounded preceding)
      ) as ranked
      where place > ${cap.captures} or bytes > ${cap.bytes} order by id desc limit 1`;
    const { rows } = await this.database.scan(() => firstOver.execute(this.database.query));
    if (rows[0]) await this.deleteWhere(sql`tenant_id = ${tenantId} and id <= ${rows[0].id}`);
  }

  private live(tenantId: string): SelectQueryBuilder<Tables, 'request_captures', object> {
    return this.database.query
      .selectFrom('request_captures')
      .where('tenant_id', '=', tenantId)
      .where('expires_at', '>', now());
  }

  private async deleteWhere(condition: Expression<SqlBool>): Promise<void> {
    const removal = sql`delete from request_captures where (tenant_id, id) in (
      select tenant_id, id from request_captures where ${condition} limit ${ROWS_A_DELETE})`;
    let deleted: bigint | undefined;
    do ({ numAffectedRows: deleted } = await removal.execute(this.database.query));
    while (Number(deleted) === ROWS_A_DELETE);
  }
}

function pathHolds(text: string): Expression<SqlBool> {
  const pattern = text.trim().toLowerCase().replace(/[!%_]/g, '!$&').replaceAll('*', '%');
  return sql`lower(path) like ${`%${pattern}%`} escape '!'`;
}
