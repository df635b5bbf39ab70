import { Injectable } from '@nestjs/common';
import { STATUS } from '../../content-types/content-type.model.js';
import { storedType } from '../../content-types/locales/localized-types.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { assertMayChangeScheduled } from '../entry-access.js';
import type { Author, Entry, EntryInput, HeldEntry } from '../entry.model.js';
import { EntryHooks } from '../hooks/entry-hooks.js';
import { withMembers } from '../json/members.js';
import { toStoredInput, withPlainNames, withReviewed } from '../locales/translating.js';
import { isNewTranslation } from '../locales/translation.model.js';
import { shownToWriter, toEntryDto } from '../reading/entry-view.js';
import { RevisionRepository } from '../revisions/revision.repository.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryValidator } from '../writing/entry-validator.js';
import { Slugs } from '../writing/slugs.js';
import {
  assertHasDrafts,
  makesAllChangesOf,
  toDraftDto,
  toInput,
  withChanges,
} from './draft.model.js';
import type { Draft } from './draft.model.js';
import { DraftRepository } from './draft.repository.js';
import type { DraftDto } from './drafts.dto.js';

/** Saves changes in the draft of an entry that the transaction holds. */
@Injectable()
export class DraftWriter {
  constructor(
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly revisions: RevisionRepository,
    private readonly validator: EntryValidator,
    private readonly slugs: Slugs,
    private readonly announcer: EntryAnnouncer,
    private readonly hooks: EntryHooks,
  ) {}

  /** `read` gets the entry as its draft has it. */
  async save(
    context: CallerContext,
    held: HeldEntry,
    read: (drafted: Entry) => Promise<EntryInput>,
  ): Promise<DraftDto> {
    const { type, entry } = held;
    assertHasDrafts(type);
    assertMayChangeScheduled(context, type, entry);
    const links = await this.links.allOf(type, entry.id);
    const before = await this.drafts.of(entry);
    const waiting = toInput(type, before);
    const drafted = { ...entry, data: withMembers(entry.data, waiting.values) };

    const draftedLinks = new Map([...links, ...waiting.links]);
    const given = await read(drafted);
    const stored = toStoredInput(held, links, given);
    if (isNewTranslation(entry)) await this.slugs.fillTranslation(held, stored);
    const reviewed = withReviewed(entry, given, 'draft');
    const input = await this.hooks.beforeUpdate(
      context,
      { type, entry: { ...reviewed, data: drafted.data } },
      draftedLinks,
      await this.validator.withUnseenLinks(context, draftedLinks, stored),
      'draft',
    );
    if (input.status && ![entry.status, entry.translating?.own.status].includes(input.status)) {
      const message = `${STATUS} can't be changed in a draft: use /publish or /unpublish`;
      throw ValidationFailed.of(STATUS, 'not_allowed', message);
    }
    this.validator.assertFits(drafted, withMembers(drafted.data, input.values));
    await withPlainNames(
      type,
      this.validator.holdAdded(
        context,
        { type: storedType(type), entry: drafted },
        draftedLinks,
        input,
      ),
    );

    const changes = withChanges(before, input, { entry, links });
    const draft: Draft = { ...changes, author: context, updatedAt: now() };
    const losesNothing = !before || makesAllChangesOf(draft, before);
    if (losesNothing && makesAllChangesOf(before, draft) && reviewed === entry) {
      const unchanged = before ?? { ...draft, updatedAt: entry.updatedAt };
      return shownToWriter(context, type, given, toDraftDto(context, held, links, unchanged));
    }
    // A draft names only its last author, so a change of author is kept as a revision too.
    if (before && (!losesNothing || before.author.userId !== context.userId)) {
      this.keepRevision(context, entry, before);
    }
    const pending = { ...entry.pending, hasDraft: true };
    const saved: Entry = { ...reviewed, version: entry.version + 1, pending };
    this.drafts.save(entry, draft);
    this.entries.updatePending(saved);

    const dto = toDraftDto(context, { type, entry: saved }, links, draft);
    const change = { id: entry.id, data: dto.data, oldData: toEntryDto(type, entry, links).data };
    await this.announcer.announce('entry.save_draft', context, type, [change]);
    return shownToWriter(context, type, given, dto);
  }

  keepRevision(author: Author, entry: Entry, { values, links, author: savedBy }: Draft): void {
    if (values.size === 0 && links.size === 0) return;
    this.revisions.keep(entry, { kind: 'draft', values, links, author, savedBy });
  }
}
