import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { CapturesRepository } from '../captures.repository.js';

const CAP = { captures: 10_000, bytes: 64 * 2 ** 20 };
const TRIM_EVERY_MS = 2_000;
const PURGE_EVERY_MS = 60_000;

/** Removes captures that have expired, and a tenant's oldest once it is over its cap. */
@Injectable()
export class Retention implements OnModuleInit, OnModuleDestroy {
  private readonly grown = new Set<string>();
  private readonly tasks = [
    new PeriodicTask('Trimming captures', TRIM_EVERY_MS, () => this.trim()),
    new PeriodicTask('Purging captures', PURGE_EVERY_MS, () => this.captures.deleteExpired()),
  ];

  constructor(private readonly captures: CapturesRepository) {}

  onModuleInit(): void {
    for (const task of this.tasks) task.start();
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.stop()));
  }

  noteGrowth(tenantId: string): void {
    this.grown.add(tenantId);
  }

  private async trim(): Promise<void> {
    for (const tenantId of [...this.grown]) {
      this.grown.delete(tenantId);
      await this.captures.keepNewest(tenantId, CAP);
    }
  }
}
