import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { STATUS, isBelongsTo } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { STATUSES, orNotFound } from '../entry.model.js';
import type { Author, Entry, EntryAddress, EntryInput, HeldEntry } from '../entry.model.js';
import { EntryHooks } from '../hooks/entry-hooks.js';
import type { Data } from '../input/entry-input.js';
import type { QueryParameters } from '../input/parameters.js';
import { readSelection } from '../input/selection.js';
import { withMembers } from '../json/members.js';
import { EntryPresenter } from '../reading/entry-presenter.js';
import { shownToWriter, toEntryDto } from '../reading/entry-view.js';
import { ReadBudget } from '../reading/read-budget.js';
import { RevisionRepository } from '../revisions/revision.repository.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { EntryValidator, readChanges } from '../writing/entry-validator.js';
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
import { Publisher } from './publisher.js';

/** Keeps changes beside an entry, where they wait until it is published. */
@Injectable()
export class DraftsService {
  constructor(
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly revisions: RevisionRepository,
    private readonly validator: EntryValidator,
    private readonly updater: EntryUpdater,
    private readonly publisher: Publisher,
    private readonly announcer: EntryAnnouncer,
    private readonly hooks: EntryHooks,
    private readonly catalog: Catalog,
    private readonly presenter: EntryPresenter,
    private readonly budget: ReadBudget,
  ) {}

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    parameters: QueryParameters,
  ): Promise<DraftDto> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      return this.budget.run(context.tenantId, async (reserve) => {
        // The version is read first: if a save comes between, `If-Match` fails and nothing is lost.
        const entry = orNotFound(await this.entries.find(type, id, STATUSES));
        const draft = await this.drafts.find(id);
        if (!draft) throw new NotFoundException('the entry has no draft');
        const { populate } = readSelection(context, type, parameters);
        const present = (await this.links.of([id], type.fields.filter(isBelongsTo)))(id);
        const dto = toDraftDto(context, { type, entry }, present, draft, populate);
        reserve(dto.data.toString().length);
        await this.presenter.populate(
          context,
          [dto],
          populate,
          { typeOf, reserve },
          toInput(type, draft).links,
        );
        return dto;
      });
    });
  }

  /** Adds the fields that `data` names to the draft, which it starts if there is none. */
  save(context: CallerContext, at: EntryAddress, data: Data): Promise<DraftDto> {
    return this.updater.holding(context, at, (held) =>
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

    const draftedLinks = new Map([...links, ...waiting.links]);
    const given = await read(drafted);
    const input = await this.hooks.beforeUpdate(
      context,
      { type, entry: drafted },
      draftedLinks,
      given,
      'draft',
    );
    if ((input.status ?? entry.status) !== entry.status) {
      const message = `${STATUS} can't be changed in a draft: use /publish or /unpublish`;
      throw ValidationFailed.of(STATUS, 'not_allowed', message);
    }
    this.validator.assertFits(drafted, withMembers(drafted.data, input.values));
    await this.validator.holdAdded(context, type, draftedLinks, input);

    const changes = withChanges(before, input, { entry, links });
    const draft: Draft = { ...changes, author: context, updatedAt: now() };
    const losesNothing = !before || makesAllChangesOf(draft, before);
    if (losesNothing && makesAllChangesOf(before, draft)) {
      const unchanged = before ?? { ...draft, updatedAt: entry.updatedAt };
      return shownToWriter(context, type, given, toDraftDto(context, held, links, unchanged));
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
    return shownToWriter(context, type, given, dto);
  }

  /** Gives the entry's version. */
  discard(context: CallerContext, at: EntryAddress): Promise<number> {
    return this.updater.holding(context, at, async (held) => {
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
