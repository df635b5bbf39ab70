import { Injectable } from '@nestjs/common';
import { Counter, Registry } from 'prom-client';

const HELP = {
  hits: 'Reads with no sign-in that were answered from the cache.',
  misses: 'Reads with no sign-in that were answered from the database.',
  evictions: 'Cached responses that were dropped to make room.',
};

export type Counts = Record<keyof typeof HELP, number>;

const none = (): Counts => ({ hits: 0, misses: 0, evictions: 0 });

/** What this process's cache has done, for each tenant and, in the metrics, for all. */
@Injectable()
export class CacheCounts {
  private readonly byTenant = new Map<string, Counts>();
  private readonly totals: Record<keyof Counts, Counter>;

  constructor(registry: Registry) {
    const counter = (name: keyof Counts): Counter =>
      new Counter({
        name: `onceward_cache_${name}_total`,
        help: HELP[name],
        registers: [registry],
      });
    this.totals = {
      hits: counter('hits'),
      misses: counter('misses'),
      evictions: counter('evictions'),
    };
  }

  add(tenantId: string, name: keyof Counts): void {
    let counts = this.byTenant.get(tenantId);
    if (!counts) this.byTenant.set(tenantId, (counts = none()));
    counts[name]++;
    this.totals[name].inc();
  }

  of(tenantId: string): Counts {
    return this.byTenant.get(tenantId) ?? none();
  }

  forget(tenantId: string): void {
    this.byTenant.delete(tenantId);
  }
}
