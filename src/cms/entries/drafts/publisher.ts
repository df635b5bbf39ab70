import { Injectable } from '@nestjs/common';
import type { ContentType } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import { now } from '../../platform/database/tables.js';
import type { Changes } from '../../platform/events/write-events.js';
import type { EntryAction } from '../entry.events.js';
import { NOTHING_PENDING } from '../entry.model.js';
import type { Entry, EntryInput, Links, Pending, Status, Writer } from '../entry.model.js';
import { EntryPresenter } from '../reading/entry-presenter.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import type { HeldEntry } from '../writing/entry-locks.js';
import { EntryUpdater, actionFor } from '../writing/entry-updater.js';
import { LinkTargets } from '../writing/link-targets.js';
import { recheck } from '../writing/recheck.js';
import { assertHasDrafts, toInput } from './draft-changes.js';
import { DraftRepository, type Draft } from './draft.repository.js';

/** Publishes and unpublishes entries that are held. Each method gives the entry's version. */
@Injectable()
export class Publisher {
  constructor(
    private readonly entries: EntryRepository,
    private readonly drafts: DraftRepository,
    private readonly targets: LinkTargets,
    private readonly updater: EntryUpdater,
    private readonly presenter: EntryPresenter,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** Shows the entry, with its draft if it has one. */
  async publish(writer: Writer, held: HeldEntry): Promise<number> {
    const { type, entry } = held;
    assertHasDrafts(type);
    const draft = entry.pending.hasDraft ? await this.drafts.find(entry.id) : undefined;
    if (!draft) return this.setStatus(writer, held, 'published');

    this.drafts.delete(entry.id);
    const { after, change } = await this.updater.apply(
      writer,
      { type, entry: { ...entry, pending: NOTHING_PENDING } },
      (_type, _entry, present) => this.goingLive(type, present, draft),
      draft.author,
    );
    await this.announcer.announce('entry.publish', writer, type, [change]);
    return after.version;
  }

  /** Hides the entry. Its draft stays. */
  unpublish(writer: Writer, held: HeldEntry): Promise<number> {
    assertHasDrafts(held.type);
    return this.setStatus(writer, held, 'draft');
  }

  async unschedule(writer: Writer, held: HeldEntry): Promise<number> {
    const { hasDraft, schedule, publishError } = held.entry.pending;
    if (!schedule && !publishError) return held.entry.version;
    return this.setPending('entry.unschedule', writer, held, { hasDraft });
  }

  /** Changes what waits to be published, and nothing that viewers read. */
  async setPending(
    action: EntryAction,
    writer: Writer,
    { type, entry }: HeldEntry,
    pending: Pending,
  ): Promise<number> {
    const updated: Entry = { ...entry, version: entry.version + 1, pending };
    this.entries.updatePending(updated);
    const { id, data } = await this.presenter.presentOne(type, entry);
    const audited = differences(entry.pending, pending);
    await this.announcer.announce(action, writer, type, [{ id, data, oldData: data }], audited);
    return updated.version;
  }

  private async setStatus(writer: Writer, held: HeldEntry, status: Status): Promise<number> {
    const { type, entry } = held;
    if (entry.status === status) return this.unschedule(writer, held);
    const pending = { hasDraft: entry.pending.hasDraft };
    const updated = { ...entry, status, version: entry.version + 1, pending, updatedAt: now() };
    this.entries.update(updated);
    const [before, after] = await this.presenter.present(type, [entry, updated]);
    const change = { id: entry.id, data: after?.data ?? null, oldData: before?.data ?? null };
    const audited = differences(entry.pending, pending);
    await this.announcer.announce(actionFor(status), writer, type, [change], audited);
    return updated.version;
  }

  /** The type's rules may have changed since the draft was saved, and its targets may be gone. */
  private async goingLive(type: ContentType, present: Links, draft: Draft): Promise<EntryInput> {
    const { values, links } = toInput(type, draft);
    const input = { values, links: await this.targets.surviving(type, present, links) };
    const problems = new Problems();
    await recheck(type, input, problems);
    problems.throwIfAny();
    return { ...input, status: 'published' };
  }
}

function differences(before: Pending, after: Pending): Changes | undefined {
  const [from = null, to = null] = [before.schedule?.publishAt, after.schedule?.publishAt];
  if (from === to) return undefined;
  const error = after.publishError && { publish_error: { from: null, to: after.publishError } };
  return { publish_at: { from, to }, ...error };
}
