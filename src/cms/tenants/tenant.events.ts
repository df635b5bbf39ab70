import type { TenantDto, UpdateTenantDto } from './tenant.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'tenant.create': { tenant: TenantDto };
    'tenant.update': { tenant: TenantDto; change: UpdateTenantDto };
    /** The actor's `tenantId` is that of a tenant that stays. */
    'tenant.delete': { tenant: TenantDto };
  }
}
