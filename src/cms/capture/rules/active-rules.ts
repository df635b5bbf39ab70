import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { comparable, compilePattern } from './route-pattern.js';
import { RulesRepository, type RuleRow } from './rules.repository.js';

/** Well inside the 5 s in which a change must reach every replica. */
const POLL_MS = 2_000;

type Rule = RuleRow & { readonly matches: (path: string) => boolean };

/** Every tenant's rules, held in memory so that no request waits for them. */
@Injectable()
export class ActiveRules implements OnModuleInit, OnModuleDestroy {
  private readonly poll = new PeriodicTask('Reading capture rules', POLL_MS, () => this.reload());
  private byTenant = new Map<string, Rule[]>();
  private loadsBegun = 0;
  private loadInForce = 0;

  constructor(private readonly rules: RulesRepository) {}

  async onModuleInit(): Promise<void> {
    await this.reload();
    this.poll.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.poll.stop();
  }

  async reload(): Promise<void> {
    const load = ++this.loadsBegun;
    const byTenant = new Map<string, Rule[]>();
    for (const row of await this.rules.ofAllTenants()) {
      const rules = byTenant.get(row.tenant_id) ?? [];
      rules.push({ ...row, matches: compilePattern(row.route_pattern) });
      byTenant.set(row.tenant_id, rules);
    }
    if (load < this.loadInForce) return;
    this.loadInForce = load;
    this.byTenant = byTenant;
  }

  /** For how many seconds to keep a request: the longest of the rules that pick it, or else 0. */
  retentionOf(tenantId: string, request: { method: string; path: string }): number {
    const rules = this.byTenant.get(tenantId);
    if (!rules) return 0;
    const path = comparable(request.path);
    const draw = Math.random();
    let seconds = 0;
    for (const { method, sample_rate, retention_seconds, matches } of rules) {
      const picks = draw < sample_rate && (method ?? request.method) === request.method;
      if (picks && retention_seconds > seconds && matches(path)) seconds = retention_seconds;
    }
    return seconds;
  }
}
