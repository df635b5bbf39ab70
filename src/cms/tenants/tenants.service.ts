import { ConflictException, Injectable, Logger, NotFoundException } from '@nestjs/common';
import { IdempotencyStore } from '../../idempotency/index.js';
import { atHome, type CallerContext } from '../platform/context/caller-context.js';
import { isDatabaseFault } from '../platform/database/database.error.js';
import { Database } from '../platform/database/database.js';
import { messageOf } from '../platform/errors/boot.error.js';
import { changesOf, WriteEvents } from '../platform/events/write-events.js';
import type { PageWindow } from '../platform/paging/paging.js';
import { LastSuperAdmin } from '../users/last-super-admin.js';
import { TenantCleanup } from './tenant-cleanup.js';
import type { CreateTenantDto, TenantDto, TenantPageDto, UpdateTenantDto } from './tenant.dto.js';
import { TenantsRepository } from './tenants.repository.js';

const RECORDED = ['slug', 'name', 'enabled'] as const;

@Injectable()
export class TenantsService {
  private readonly logger = new Logger('Tenants');

  constructor(
    private readonly database: Database,
    private readonly tenants: TenantsRepository,
    private readonly cleanup: TenantCleanup,
    private readonly lastSuperAdmin: LastSuperAdmin,
    private readonly events: WriteEvents,
    private readonly keys: IdempotencyStore,
  ) {}

  list(window: PageWindow): Promise<TenantPageDto> {
    return this.tenants.page(window);
  }

  async get(id: string): Promise<TenantDto> {
    return found(await this.tenants.find(id));
  }

  async create(context: CallerContext, wanted: CreateTenantDto): Promise<TenantDto> {
    try {
      return await this.database.transaction(async () => {
        const tenant = await this.tenants.insert(wanted);
        await this.events.emit({
          action: 'tenant.create',
          actor: atHome(context),
          ...about(tenant),
          changes: changesOf(RECORDED, undefined, tenant),
        });
        return tenant;
      });
    } catch (error) {
      if (!isDatabaseFault(error, 'unique')) throw error;
      throw new ConflictException('a tenant with this slug already exists');
    }
  }

  update(context: CallerContext, id: string, change: UpdateTenantDto): Promise<TenantDto> {
    return this.lastSuperAdmin.survives(async () => {
      const before = found(await this.tenants.find(id));
      const { name = before.name, enabled = before.enabled } = change;
      if (name === before.name && enabled === before.enabled) return before;
      const tenant = found(await this.tenants.update(id, change));
      await this.events.emit({
        action: 'tenant.update',
        actor: atHome(context),
        ...about(tenant),
        changes: changesOf(RECORDED, before, tenant),
        change,
      });
      return tenant;
    });
  }

  async delete(context: CallerContext, id: string): Promise<void> {
    const remove = async (): Promise<void> => {
      const tenant = found(await this.tenants.find(id));
      await this.tenants.delete(id);
      // A tenant's own audit log goes with it, so the record needs one that stays.
      const tenantId =
        context.homeTenantId === id
          ? await this.lastSuperAdmin.survivorsTenant()
          : context.homeTenantId;
      const actor = { ...context, tenantId };
      await this.events.emit({
        action: 'tenant.delete',
        actor,
        ...about(tenant),
        changes: changesOf(RECORDED, tenant, undefined),
      });
    };
    const emptyAndRemove = async (): Promise<void> => {
      // This comes first because `survives` holds up changes to users in every tenant.
      await this.tenants.empty(id);
      await this.cleanup.run(id);
      await this.lastSuperAdmin.survives(remove);
      this.database.afterCommit(() => this.deleteKeys(id));
    };
    await this.database.transaction(emptyAndRemove, { slow: true });
  }

  /** Ids are never used again, so keys that stay behind are out of everyone's reach. */
  private async deleteKeys(id: string): Promise<void> {
    await this.keys.deleteTenant(id).catch((error: unknown) => {
      this.logger.warn(`The keys of tenant ${id} are left to expire: ${messageOf(error)}`);
    });
  }
}

function about(tenant: TenantDto): { ids: string[]; names: string[]; tenant: TenantDto } {
  return { ids: [tenant.id], names: [tenant.name], tenant };
}

function found(tenant: TenantDto | undefined): TenantDto {
  if (!tenant) throw new NotFoundException('tenant not found');
  return tenant;
}
