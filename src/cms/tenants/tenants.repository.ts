import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import type { CompiledQuery } from 'kysely';
import { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';
import { ReadCache } from '../platform/database/read-cache.js';
import { newId, now, type Flag } from '../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../platform/paging/paging.js';
import { tenantLock } from './tenant-lock.js';
import type { CreateTenantDto, TenantDto, UpdateTenantDto } from './tenant.dto.js';

type TenantRow = Omit<TenantDto, 'enabled'> & { enabled: Flag };

declare module '../platform/database/tables.js' {
  interface Tables {
    tenants: TenantRow;
  }
}

const LARGE_TABLES = ['content_types', 'audit_log'] as const;
/** A writer locks such a row and then the tenant's, so a deletion must do so in the same order. */
const LOCKED_BEFORE_TENANT = ['users', 'api_keys', 'idempotency_activity'] as const;

type TenantTable = (typeof LARGE_TABLES | typeof LOCKED_BEFORE_TENANT)[number];

@Injectable()
export class TenantsRepository {
  private readonly cache: ReadCache<TenantDto | undefined>;
  private readonly enabledById: (values: { id: string }) => CompiledQuery<{ enabled: Flag }>;

  constructor(private readonly database: Database) {
    this.cache = new ReadCache(database);
    this.enabledById = precompile(({ id }) =>
      database.query.selectFrom('tenants').select('enabled').where('id', '=', id),
    );
  }

  /** Perhaps a moment old. */
  findCached(slugOrId: string): Promise<TenantDto | undefined> {
    return this.cache.get(slugOrId, () => this.find(slugOrId));
  }

  /** As of now. False for one that is gone. */
  async isEnabled(id: string): Promise<boolean> {
    const { rows } = await this.database.lookUp(this.enabledById({ id }));
    return rows[0]?.enabled === 1;
  }

  async find(slugOrId: string): Promise<TenantDto | undefined> {
    const row = await this.database.query
      .selectFrom('tenants')
      .selectAll()
      .where(isUUID(slugOrId, 'loose') ? 'id' : 'slug', '=', slugOrId)
      .executeTakeFirst();
    return row && toTenant(row);
  }

  page(window: PageWindow): Promise<Page<TenantDto>> {
    const all = this.database.query.selectFrom('tenants').selectAll().orderBy('id', 'desc');
    return fetchPage(all, window, toTenant);
  }

  async insert({ slug, name }: CreateTenantDto): Promise<TenantDto> {
    const at = now();
    const row: TenantRow = { id: newId(), slug, name, enabled: 1, created_at: at, updated_at: at };
    await this.database.query.insertInto('tenants').values(row).execute();
    return toTenant(row);
  }

  async update(id: string, { name, enabled }: UpdateTenantDto): Promise<TenantDto | undefined> {
    const flag = enabled ? 1 : 0;
    const row = await this.database.query
      .updateTable('tenants')
      .set({ name, enabled: enabled === undefined ? undefined : flag, updated_at: now() })
      .where('id', '=', id)
      .returningAll()
      .executeTakeFirst();
    this.cache.invalidate();
    return row && toTenant(row);
  }

  /** Waits for the writers of its content, keeps out new ones, and deletes what can be large. */
  async empty(id: string): Promise<void> {
    await this.database.lock(tenantLock(id));
    await this.deleteFrom(LARGE_TABLES, id);
  }

  /** Foreign keys take the rest of the tenant's rows with it. */
  async delete(id: string): Promise<void> {
    const { query } = this.database;
    const users = query.selectFrom('users').select('id').where('tenant_id', '=', id);
    await query.deleteFrom('refresh_tokens').where('user_id', 'in', users).execute();
    await this.deleteFrom(LOCKED_BEFORE_TENANT, id);
    await query.deleteFrom('tenants').where('id', '=', id).execute();
    this.cache.invalidate();
  }

  private async deleteFrom(tables: readonly TenantTable[], id: string): Promise<void> {
    for (const table of tables) {
      await this.database.query.deleteFrom(table).where('tenant_id', '=', id).execute();
    }
  }
}

function toTenant(row: TenantRow): TenantDto {
  return { ...row, enabled: row.enabled === 1 };
}
