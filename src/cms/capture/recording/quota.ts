interface Amount {
  captures: number;
  bytes: number;
}

const PERIOD_MS = 2_000;
/** At this rate a tenant fills its cap within a minute, so a higher one would only cost time. */
const OF_A_TENANT: Amount = { captures: 500, bytes: 8 * 2 ** 20 };
const OF_ALL: Amount = { captures: 1000, bytes: 16 * 2 ** 20 };

const nothing = (): Amount => ({ captures: 0, bytes: 0 });

const isBelow = (used: Amount | undefined, limit: Amount): boolean =>
  !used || (used.captures < limit.captures && used.bytes < limit.bytes);

/** How much a process records in a period. It bounds the time and the memory that recording takes. */
export class Quota {
  private readonly byTenant = new Map<string, Amount>();
  private total = nothing();
  private renewedAt = performance.now();

  hasRoom(tenantId: string): boolean {
    return isBelow(this.total, OF_ALL) && isBelow(this.byTenant.get(tenantId), OF_A_TENANT);
  }

  charge(tenantId: string, bytes: number): void {
    const own = this.byTenant.get(tenantId) ?? nothing();
    this.byTenant.set(tenantId, own);
    for (const used of [own, this.total]) {
      used.captures++;
      used.bytes += bytes;
    }
  }

  renewIfDue(): void {
    if (performance.now() - this.renewedAt < PERIOD_MS) return;
    this.renewedAt = performance.now();
    this.byTenant.clear();
    this.total = nothing();
  }
}
