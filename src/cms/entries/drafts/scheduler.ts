import { HttpException, Injectable } from '@nestjs/common';
import { Outbox, OutboxHandler, type OutboxMessage } from '../../../idempotency/index.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { Database } from '../../platform/database/database.js';
import { reasonOf } from '../../platform/errors/reason-of.js';
import type { Writer } from '../entry.model.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { HeldEntry } from '../writing/entry-locks.js';
import { assertHasDrafts } from './draft-changes.js';
import { Publisher } from './publisher.js';

const TOPIC = 'entries.publish';

interface Due {
  format: 1;
  tenantId: string;
  typeName: string;
  id: string;
  publishAt: string;
}

/**
 * The schedule is in the entry's row, and the outbox only wakes a replica when it is due. So a
 * message that comes twice, or after its schedule was moved or cancelled, finds nothing to do.
 */
@Injectable()
export class Scheduler {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly publisher: Publisher,
  ) {}

  /** Takes the place of any schedule that the entry has. Gives the entry's version. */
  async schedule(writer: Writer, held: HeldEntry, publishAt: string): Promise<number> {
    const { type, entry } = held;
    assertHasDrafts(type);
    const at = new Date(publishAt);
    if (at.getTime() <= Date.now()) return this.publisher.publish(writer, held);
    if (entry.pending.schedule?.publishAt === publishAt) return entry.version;

    const due: Due = {
      format: 1,
      tenantId: type.tenantId,
      typeName: type.name,
      id: entry.id,
      publishAt,
    };
    await this.outbox.add(TOPIC, due, { at });
    return this.publisher.setPending('entry.schedule', writer, held, {
      hasDraft: entry.pending.hasDraft,
      schedule: { publishAt, userId: writer.userId },
    });
  }

  @OutboxHandler(TOPIC, { concurrency: 2 })
  async publishDue({ payload }: OutboxMessage<Due>): Promise<void> {
    try {
      await this.ifStillDue(payload, (writer, held) => this.publisher.publish(writer, held));
    } catch (error) {
      // A refusal would only be repeated, so editors are told of it. The outbox retries the rest.
      if (!(error instanceof HttpException) || error.getStatus() >= 500) throw error;
      const publishError = reasonOf(error);
      await this.ifStillDue(payload, (writer, held) =>
        this.publisher.setPending('entry.publish_failed', writer, held, {
          hasDraft: held.entry.pending.hasDraft,
          publishError,
        }),
      );
    }
  }

  private ifStillDue(
    { tenantId, typeName, id, publishAt }: Due,
    work: (writer: Writer, held: HeldEntry) => Promise<unknown>,
  ): Promise<void> {
    return this.database.transaction(async () => {
      const type = await this.types.hold(tenantId, typeName);
      const entry = type && (await this.entries.lockForUpdate(type, id));
      const schedule = entry?.pending.schedule;
      if (!type || !entry || schedule?.publishAt !== publishAt) return;
      await work({ tenantId, userId: schedule.userId, schemas: [] }, { type, entry });
    });
  }
}
