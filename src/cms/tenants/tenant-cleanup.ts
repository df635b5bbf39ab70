import { Injectable } from '@nestjs/common';

type Step = (tenantId: string) => Promise<void>;

/** What features do when a tenant is deleted, beyond what `on delete cascade` does for them. */
@Injectable()
export class TenantCleanup {
  private readonly steps: Step[] = [];

  /** The step runs in the deleting transaction, once the tenant's content is gone. */
  add(step: Step): void {
    this.steps.push(step);
  }

  async run(tenantId: string): Promise<void> {
    for (const step of this.steps) await step(tenantId);
  }
}
