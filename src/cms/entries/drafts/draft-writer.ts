import { Injectable } from '@nestjs/common';
import { STATUS } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Author, Entry, EntryInput } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { withMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { RevisionRepository } from '../revisions/revision.repository.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryLocks, type EntryAddress, type HeldEntry } from '../writing/entry-locks.js';
import { EntryUpdater, readChanges } from '../writing/entry-updater.js';
import { LinkTargets } from '../writing/link-targets.js';
import { shownToWriter } from '../writing/write-answer.js';
import { assertHasDrafts, toInput, withChanges } from './draft-changes.js';
import { DraftRepository, type Draft } from './draft.repository.js';
import { toDraftDto } from './draft-view.js';
import type { DraftDto } from './drafts.dto.js';
import { Publisher } from './publisher.js';

/** Keeps changes beside an entry, where they wait until it is published. */
@Injectable()
export class DraftWriter {
  constructor(
    private readonly locks: EntryLocks,
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly revisions: RevisionRepository,
    private readonly targets: LinkTargets,
    private readonly updater: EntryUpdater,
    private readonly publisher: Publisher,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** Adds the fields that `data` names to the draft, which it starts if there is none. */
  save(context: CallerContext, at: EntryAddress, data: Data): Promise<DraftDto> {
    return this.locks.holding(context, at, (held) =>
      this.saveHeld(context, held, (drafted) => readChanges(held.type, drafted, data)),
    );
  }

  /** `read` gets the entry as its draft has it. */
  async saveHeld(
    context: CallerContext,
    held: HeldEntry,
    read: (drafted: Entry) => Promise<EntryInput>,
  ): Promise<DraftDto> {
    const { type, entry } = held;
    assertHasDrafts(type);
    const links = await this.links.allOf(type, entry.id);
    const before = entry.pending.hasDraft ? await this.drafts.find(entry.id) : undefined;
    const waiting = toInput(type, before);
    const drafted = { ...entry, data: withMembers(entry.data, waiting.values) };

    const input = await read(drafted);
    if ((input.status ?? entry.status) !== entry.status) {
      const message = `${STATUS} can't be changed in a draft: use /publish or /unpublish`;
      throw ValidationFailed.of(STATUS, 'not_allowed', message);
    }
    this.updater.assertFits(drafted, withMembers(drafted.data, input.values));
    await this.targets.holdAdded(context, type, new Map([...links, ...waiting.links]), input);

    const changes = withChanges(before, input, { entry, links });
    const draft: Draft = { ...changes, author: context, updatedAt: now() };
    const losesNothing = !before || includes(draft, before);
    if (losesNothing && includes(before, draft)) {
      const unchanged = before ?? { ...draft, updatedAt: entry.updatedAt };
      return shownToWriter(context, type, input, toDraftDto(context, held, links, unchanged));
    }
    // A draft names only its last author, so a change of author is kept as a revision too.
    if (before && (!losesNothing || before.author.userId !== context.userId)) {
      this.keepRevision(context, entry, before);
    }
    const pending = { ...entry.pending, hasDraft: true };
    const saved: Entry = { ...entry, version: entry.version + 1, pending };
    this.drafts.save(entry.id, draft);
    this.entries.updatePending(saved);

    const dto = toDraftDto(context, { type, entry: saved }, links, draft);
    const change = { id: entry.id, data: dto.data, oldData: toEntryDto(type, entry, links).data };
    await this.announcer.announce('entry.save_draft', context, type, [change]);
    return shownToWriter(context, type, input, dto);
  }

  /** Gives the entry's version. */
  discard(context: CallerContext, at: EntryAddress): Promise<number> {
    return this.locks.holding(context, at, async (held) => {
      const { status, pending, version } = held.entry;
      const draft = pending.hasDraft && (await this.drafts.find(at.id));
      if (!draft) return version;
      this.keepRevision(context, held.entry, draft);
      this.drafts.delete(at.id);
      // A schedule that was for the draft alone would publish the next one unasked.
      const schedule = status === 'draft' ? pending.schedule : undefined;
      return this.publisher.setPending('entry.discard_draft', context, held, {
        hasDraft: false,
        schedule,
      });
    });
  }

  private keepRevision(
    author: Author,
    entry: Entry,
    { values, links, author: savedBy }: Draft,
  ): void {
    if (values.size === 0 && links.size === 0) return;
    this.revisions.keep(entry, { kind: 'draft', values, links, author, savedBy });
  }
}

/** Whether `draft` makes every change that `other` makes. */
function includes(draft: Draft | undefined, other: Draft): boolean {
  return (
    [...other.values].every(([name, json]) => json === draft?.values.get(name)) &&
    [...other.links].every(([name, ids]) => ids.join() === draft?.links.get(name)?.join())
  );
}
