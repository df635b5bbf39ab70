import { HttpException, Injectable, Logger } from '@nestjs/common';
import type { BeforeApplicationShutdown, OnApplicationBootstrap } from '@nestjs/common';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { inLocale } from '../../content-types/locales/localized-types.js';
import { systemIn } from '../../platform/context/caller-context.js';
import { isDatabaseFault } from '../../platform/database/database.error.js';
import { Database } from '../../platform/database/database.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import type { HeldEntry, Writer } from '../entry.model.js';
import { HookFailed } from '../hooks/hook-runner.js';
import { asTranslation } from '../locales/translation.model.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { DraftRepository, type DueSchedule } from './draft.repository.js';
import { Publisher } from './publisher.js';

const POLL_MS = 1000;

/**
 * Publishes the entries whose time has come. A schedule is only its entry's `publish_at`, which
 * every replica polls. The first to lock the entry publishes it, and the others find nothing due.
 */
@Injectable()
export class Scheduler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly logger = new Logger('Schedules');
  private readonly task = new PeriodicTask('Publishing schedules', POLL_MS, () =>
    this.publishDue(),
  );
  private isStopping = false;

  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly drafts: DraftRepository,
    private readonly publisher: Publisher,
  ) {}

  onApplicationBootstrap(): void {
    this.task.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    this.isStopping = true;
    return this.task.stop();
  }

  private async publishDue(): Promise<void> {
    // A long write can lock a whole type, and each of its entries would wait for that in turn.
    const lockedTypes = new Set<string>();
    for await (const due of this.drafts.dueSchedules()) {
      if (this.isStopping) return;
      if (lockedTypes.has(due.typeId)) continue;
      await this.publish(due).catch((error: unknown) => {
        if (isDatabaseFault(error, 'lock_timeout')) lockedTypes.add(due.typeId);
        this.logger.warn(`Entry ${due.id} is published later: ${messageOf(error)}`);
      });
    }
  }

  private async publish(due: DueSchedule): Promise<void> {
    try {
      await this.ifStillDue(due, (writer, held) => this.publisher.publishHeld(writer, held));
    } catch (error) {
      // A refusal or a hook's failure would only be repeated, so it ends the schedule.
      // The next poll retries the rest.
      if (!(error instanceof HttpException)) throw error;
      if (error.getStatus() >= 500 && !(error instanceof HookFailed)) throw error;
      await this.ifStillDue(due, (writer, held) =>
        this.publisher.setPending('entry.publish_failed', writer, held, {
          hasDraft: held.entry.pending.hasDraft,
          publishError: reasonOf(error),
        }),
      );
    }
  }

  private ifStillDue(
    { tenantId, typeName, id, publishAt, locale }: DueSchedule,
    work: (writer: Writer, held: HeldEntry) => Promise<unknown>,
  ): Promise<void> {
    return this.database.transaction(async () => {
      const defined = await this.types.hold(tenantId, typeName);
      const stored = defined && (await this.entries.lockForUpdate(defined, id));
      if (!defined || !stored) return;
      const type = locale ? inLocale(defined, locale, true) : defined;
      const entry = locale ? asTranslation(stored, locale) : stored;
      const schedule = entry.pending.schedule;
      if (schedule?.publishAt !== publishAt) return;
      await work(
        { ...systemIn(tenantId), userId: schedule.userId, name: undefined },
        { type, entry },
      );
    });
  }
}
