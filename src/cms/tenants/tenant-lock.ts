/**
 * Writers of content hold it shared, before any other lock, and a tenant's deletion holds it alone.
 * Without it, the two would lock the same rows in opposite orders.
 */
export const tenantLock = (tenantId: string): string => `tenant/${tenantId}`;
