import { Injectable } from '@nestjs/common';
import { STATUS, isRelation } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Entry } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { withMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryLocks, type EntryAddress } from '../writing/entry-locks.js';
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
    private readonly targets: LinkTargets,
    private readonly updater: EntryUpdater,
    private readonly publisher: Publisher,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** Adds the fields that `data` names to the draft, which it starts if there is none. */
  save(context: CallerContext, at: EntryAddress, data: Data): Promise<DraftDto> {
    return this.locks.holding(context, at, async ({ type, entry }) => {
      assertHasDrafts(type);
      const links = (await this.links.of([at.id], type.fields.filter(isRelation)))(at.id);
      const before = entry.pending.hasDraft ? await this.drafts.find(at.id) : undefined;
      const waiting = toInput(type, before);
      const drafted = { ...entry, data: withMembers(entry.data, waiting.values) };

      const input = await readChanges(type, drafted, data);
      if ((input.status ?? entry.status) !== entry.status) {
        const message = `${STATUS} can't be changed in a draft: use /publish or /unpublish`;
        throw ValidationFailed.of(STATUS, 'not_allowed', message);
      }
      this.updater.assertFits(drafted, withMembers(drafted.data, input.values));
      await this.targets.holdAdded(context, type, new Map([...links, ...waiting.links]), input);

      const changes = withChanges(before, input, { entry, links });
      const draft: Draft = { ...changes, author: context, updatedAt: now() };
      const pending = { ...entry.pending, hasDraft: true };
      const saved: Entry = { ...entry, version: entry.version + 1, pending };
      this.drafts.save(at.id, draft);
      this.entries.updatePending(saved);

      const answer = toDraftDto(context, { type, entry: saved }, links, draft);
      const change = { id: at.id, data: answer.data, oldData: toEntryDto(type, entry, links).data };
      await this.announcer.announce('entry.save_draft', context, type, [change]);
      return shownToWriter(context, type, input, answer);
    });
  }

  /** Gives the entry's version. */
  discard(context: CallerContext, at: EntryAddress): Promise<number> {
    return this.locks.holding(context, at, async (held) => {
      const { status, pending, version } = held.entry;
      if (!pending.hasDraft) return version;
      this.drafts.delete(at.id);
      // A schedule that was for the draft alone would publish the next one unasked.
      const schedule = status === 'draft' ? pending.schedule : undefined;
      return this.publisher.setPending('entry.discard_draft', context, held, {
        hasDraft: false,
        schedule,
      });
    });
  }
}
