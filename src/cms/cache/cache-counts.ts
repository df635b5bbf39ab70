import { Injectable } from '@nestjs/common';
import { Counter, Registry } from 'prom-client';

const HELP = {
  hits: 'Reads with no sign-in that were answered from the cache.',
  misses: 'Reads with no sign-in that were answered from the database.',
  evictions: 'Cached answers that were dropped to make room.',
};

export type Counts = Record<keyof typeof HELP, number>;

const none = (): Counts => ({ hits: 0, misses: 0, evictions: 0 });

/** What this process's cache has done, for each tenant and, in the metrics, for all. */
@Injectable()
export class CacheCounts {
  private readonly byTenant = new Map<string, Counts>();
  private readonly unreported = none();

  constructor(registry: Registry) {
    const { unreported } = this;
    for (const name of Object.keys(HELP) as (keyof Counts)[]) {
      new Counter({
        name: `onceward_cache_${name}_total`,
        help: HELP[name],
        registers: [registry],
        collect(): void {
          this.inc(unreported[name]);
          unreported[name] = 0;
        },
      });
    }
  }

  add(tenantId: string, name: keyof Counts): void {
    let counts = this.byTenant.get(tenantId);
    if (!counts) this.byTenant.set(tenantId, (counts = none()));
    counts[name]++;
    this.unreported[name]++;
  }

  of(tenantId: string): Counts {
    return this.byTenant.get(tenantId) ?? none();
  }

  forget(tenantId: string): void {
    this.byTenant.delete(tenantId);
  }
}
