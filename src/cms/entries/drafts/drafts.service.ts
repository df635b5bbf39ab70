import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { STATUS, isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { STATUSES, orNotFound, type Entry, type Links } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { withMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryLocks, type EntryAddress, type HeldEntry } from '../writing/entry-locks.js';
import { EntryUpdater, readChanges } from '../writing/entry-updater.js';
import { LinkTargets } from '../writing/link-targets.js';
import { shownToWriter } from '../writing/write-answer.js';
import { assertHasDrafts, toInput, withChanges } from './draft-changes.js';
import { DraftRepository, type Draft } from './draft.repository.js';
import type { DraftDto } from './drafts.dto.js';
import { Publisher } from './publisher.js';

/** Changes that wait beside an entry until it is published. */
@Injectable()
export class DraftsService {
  constructor(
    private readonly catalog: Catalog,
    private readonly locks: EntryLocks,
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly targets: LinkTargets,
    private readonly updater: EntryUpdater,
    private readonly publisher: Publisher,
    private readonly announcer: EntryAnnouncer,
  ) {}

  async get(context: CallerContext, typeName: string, id: string): Promise<DraftDto> {
    const type = await this.catalog.get(context, typeName);
    // The version is read first: if a save comes between, `If-Match` fails and nothing is lost.
    const entry = orNotFound(await this.entries.find(type, id, STATUSES));
    const draft = await this.drafts.find(id);
    if (!draft) throw new NotFoundException('the entry has no draft');
    const links = (await this.links.of([id], type.fields.filter(isBelongsTo)))(id);
    return toDraftDto(context, { type, entry }, links, draft);
  }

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

function toDraftDto(
  context: CallerContext,
  { type, entry }: HeldEntry,
  present: Links,
  draft: Draft,
): DraftDto {
  const { values, links } = toInput(type, draft);
  const changed_fields = [...values.keys(), ...[...links.keys()].map(({ name }) => name)];
  for (const [field, ids] of links) {
    const isShown = !isBelongsTo(field) && mayUseSchema(context, field.relation_to);
    if (isShown) values.set(field.name, JSON.stringify(ids));
  }
  const drafted = { ...entry, data: withMembers(entry.data, values), updatedAt: draft.updatedAt };
  const answer = toEntryDto(type, drafted, new Map([...present, ...links]));
  return { ...answer, changed_fields, author: draft.author.name };
}
