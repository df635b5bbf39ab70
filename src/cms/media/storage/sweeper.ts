import { Injectable, Logger } from '@nestjs/common';
import type { OnApplicationBootstrap, OnModuleDestroy } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { OrphansRepository, type Orphan } from '../records/orphans.repository.js';
import { MediaStorage } from './media-storage.js';
import { Staging } from './staging.js';

/** Far longer than an upload or a resize takes. One that takes longer fails, and harms nothing. */
export const GRACE_MS = 3_600_000;
const INTERVAL_MS = 60_000;
const BATCH_SIZE = 10;

/** Removes bytes that no record names. Each replica runs one, and they share the work. */
@Injectable()
export class Sweeper implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('Media');
  private timer?: NodeJS.Timeout;
  private latest = Promise.resolve();
  private isQueued = false;
  private stopped = false;

  constructor(
    private readonly database: Database,
    private readonly orphans: OrphansRepository,
    private readonly storage: MediaStorage,
    private readonly staging: Staging,
  ) {}

  onApplicationBootstrap(): void {
    this.timer = setInterval(() => this.wake(), INTERVAL_MS).unref();
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    await this.latest;
  }

  /** Starts a sweep in the background, after the one that is running. */
  wake(): void {
    if (this.isQueued || this.stopped) return;
    this.isQueued = true;
    this.latest = this.latest
      .then(() => {
        this.isQueued = false;
        return this.database.detached(() => this.sweep(Date.now()));
      })
      .catch((error: unknown) => this.warn(error));
  }

  async sweep(now: number): Promise<void> {
    await this.staging.sweep(now - GRACE_MS);
    while (!this.stopped) {
      const due = await this.orphans.takeDue(now, now + INTERVAL_MS, BATCH_SIZE);
      if (due.length === 0) return;
      const gone = await this.removeAll(due);
      const [once, twice] = [idsIn(gone, 'condemned'), idsIn(gone, 'removed')];
      if (once.length > 0) await this.orphans.add(once, 'removed', now + GRACE_MS);
      if (twice.length > 0) await this.orphans.forget(twice);
      if (gone.length === 0) return;
    }
  }

  /** Gives those that are gone. One that the storage refuses to remove doesn't keep the others. */
  private async removeAll(due: Orphan[]): Promise<Orphan[]> {
    const results = await Promise.allSettled(due.map(({ id }) => this.storage.remove(id)));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) this.warn(failure.reason);
    return due.filter((_, at) => results[at]?.status === 'fulfilled');
  }

  private warn(error: unknown): void {
    this.logger.warn(`Unused files are left for the next sweep: ${messageOf(error)}`);
  }
}

function idsIn(orphans: Orphan[], state: Orphan['state']): string[] {
  return orphans.filter((orphan) => orphan.state === state).map(({ id }) => id);
}
