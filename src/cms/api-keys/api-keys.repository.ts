import { Injectable } from '@nestjs/common';
import type { KeyAction } from '../platform/context/rights.js';
import { Database } from '../platform/database/database.js';
import { ReadCache } from '../platform/database/read-cache.js';
import { now } from '../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../platform/paging/paging.js';
import { hashToken } from '../platform/secrets/tokens.js';
import type { ApiKeyDto } from './api-key.dto.js';

/** `roles`, `schemas` and `actions` are JSON arrays. */
type ApiKeyRow = Omit<ApiKeyDto, 'roles' | 'schemas' | 'actions'> &
  Record<'key_hash' | 'roles' | 'schemas', string> & { actions: string | null };

declare module '../platform/database/tables.js' {
  interface Tables {
    api_keys: ApiKeyRow;
  }
}

@Injectable()
export class ApiKeysRepository {
  private readonly cache: ReadCache<ApiKeyDto | undefined>;

  constructor(private readonly database: Database) {
    this.cache = new ReadCache(database);
  }

  /** Perhaps a moment old. */
  findByRawKey(rawKey: string): Promise<ApiKeyDto | undefined> {
    const hash = hashToken(rawKey);
    return this.cache.get(hash, () => this.findWhere({ key_hash: hash }));
  }

  find(tenantId: string, id: string): Promise<ApiKeyDto | undefined> {
    return this.findWhere({ tenant_id: tenantId, id });
  }

  page(tenantId: string, window: PageWindow): Promise<Page<ApiKeyDto>> {
    const keys = this.database.query.selectFrom('api_keys').selectAll();
    return fetchPage(
      keys.where('tenant_id', '=', tenantId).orderBy('id', 'desc'),
      window,
      toApiKey,
    );
  }

  async insert(key: ApiKeyDto, rawKey: string): Promise<void> {
    const lists = {
      roles: JSON.stringify(key.roles),
      schemas: JSON.stringify(key.schemas),
      actions: key.actions && JSON.stringify(key.actions),
    };
    const row = Object.assign({ key_hash: hashToken(rawKey) }, key, lists);
    await this.database.query.insertInto('api_keys').values(row).execute();
  }

  /** False if it was revoked already. */
  async revoke(id: string): Promise<boolean> {
    const { numUpdatedRows } = await this.database.query
      .updateTable('api_keys')
      .set({ revoked_at: now() })
      .where('id', '=', id)
      .where('revoked_at', 'is', null)
      .executeTakeFirstOrThrow();
    this.cache.invalidate();
    return numUpdatedRows > 0;
  }

  /** False if it was gone already. */
  async delete(id: string): Promise<boolean> {
    const { numDeletedRows } = await this.database.query
      .deleteFrom('api_keys')
      .where('id', '=', id)
      .executeTakeFirstOrThrow();
    this.cache.invalidate();
    return numDeletedRows > 0;
  }

  private async findWhere(columns: Partial<ApiKeyRow>): Promise<ApiKeyDto | undefined> {
    const keys = this.database.query.selectFrom('api_keys').selectAll();
    const row = await keys.where((key) => key.and(columns)).executeTakeFirst();
    return row && toApiKey(row);
  }
}

function toApiKey(row: ApiKeyRow): ApiKeyDto {
  const { id, tenant_id, name, prefix, expires_at, revoked_at, created_at } = row;
  const roles = JSON.parse(row.roles) as string[];
  const schemas = JSON.parse(row.schemas) as string[];
  const actions = row.actions === null ? null : (JSON.parse(row.actions) as KeyAction[]);
  return {
    id,
    tenant_id,
    name,
    prefix,
    roles,
    schemas,
    actions,
    expires_at,
    revoked_at,
    created_at,
  };
}
