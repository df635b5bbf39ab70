import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import { Database } from '../platform/database/database.js';
import { ReadCache } from '../platform/database/read-cache.js';
import { newId, now, type Flag } from '../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../platform/paging/paging.js';
import type { CreateTenantDto, TenantDto, UpdateTenantDto } from './tenant.dto.js';

type TenantRow = Omit<TenantDto, 'enabled'> & { enabled: Flag };

declare module '../platform/database/tables.js' {
  interface Tables {
    tenants: TenantRow;
  }
}

@Injectable()
export class TenantsRepository {
  private readonly cache: ReadCache<TenantDto | undefined>;

  constructor(private readonly database: Database) {
    this.cache = new ReadCache(database);
  }

  /** Perhaps a moment old. */
  findCached(slugOrId: string): Promise<TenantDto | undefined> {
    return this.cache.get(slugOrId, () => this.find(slugOrId));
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

  /** Foreign keys take the tenant's rows with it. */
  async delete(id: string): Promise<void> {
    await this.database.query.deleteFrom('tenants').where('id', '=', id).execute();
    this.cache.invalidate();
  }
}

function toTenant(row: TenantRow): TenantDto {
  return { ...row, enabled: row.enabled === 1 };
}
