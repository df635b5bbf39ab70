import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { STATUS, isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import {
  splitName,
  storedType,
  translationOf,
} from '../../content-types/locales/localized-types.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, type Action } from '../../platform/context/rights.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { assertVersion } from '../../platform/http/versions.js';
import { DraftWriter } from '../drafts/draft-writer.js';
import type { EntryDto } from '../entries.dto.js';
import {
  assertMayChangeScheduled,
  assertMayOn,
  assertMayPublish,
  mayPublish,
} from '../entry-access.js';
import type { EntryChange } from '../entry.events.js';
import { byName, orNotFound } from '../entry.model.js';
import type {
  Author,
  Entry,
  EntryAddress,
  EntryInput,
  HeldEntry,
  Links,
  Pending,
  RevisionKind,
  Status,
  Writer,
} from '../entry.model.js';
import { EntryHooks } from '../hooks/entry-hooks.js';
import { EntryIndex } from '../indexing/entry-index.js';
import type { Data } from '../input/entry-input.js';
import { splitMembers, withMembers } from '../json/members.js';
import { linksIn } from '../locales/fallback.js';
import {
  outdatedBy,
  ownValuesOf,
  toStoredInput,
  typeToWrite,
  withPlainNames,
  withReviewed,
} from '../locales/translating.js';
import {
  asStored,
  asTranslation,
  isNewTranslation,
  withTranslation,
} from '../locales/translation.model.js';
import { shownToWriter, toEntryDto } from '../reading/entry-view.js';
import { RevisionRepository, type Content } from '../revisions/revision.repository.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { ValueIndex, ValueTaken, valueRows } from '../storage/value-index.js';
import { EntryAnnouncer } from './entry-announcer.js';
import { EntryValidator, assertComplete, readChanges } from './entry-validator.js';
import { Slugs } from './slugs.js';

interface ApplyOptions {
  /** Whom the revision names. */
  author: Author;
  kind?: RevisionKind;
  /** The entry has been out of the index, so its unchanged values are indexed too. */
  isUndelete?: boolean;
  /** Publishing or unpublishing as it is leaves the entry's content alone, and needs no revision. */
  onlySetsStatus?: boolean;
  /** The translation that is being written ends with this write. */
  removesTranslation?: boolean;
}

export interface Applied {
  after: EntryDto;
  change: EntryChange;
}

@Injectable()
export class EntryUpdater {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly entryIndex: EntryIndex,
    private readonly links: LinkRepository,
    private readonly validator: EntryValidator,
    private readonly slugs: Slugs,
    private readonly revisions: RevisionRepository,
    private readonly drafts: DraftWriter,
    private readonly announcer: EntryAnnouncer,
    private readonly hooks: EntryHooks,
  ) {}

  /** Runs `work` in a transaction that holds the entry, or throws the 403, 404 or 412. */
  holding<T>(
    context: CallerContext,
    at: EntryAddress,
    work: (held: HeldEntry) => Promise<T>,
    action: Action = 'update',
  ): Promise<T> {
    return this.database.transaction(async () =>
      work(await this.hold(context, await this.catalog.hold(context, at.type), at, action)),
    );
  }

  /** For a transaction that holds the type already. With a locale, it gives that translation. */
  async hold(
    context: CallerContext,
    defined: ContentType,
    { id, expected, locale: asked }: EntryAddress,
    action: Action = 'update',
  ): Promise<HeldEntry> {
    assertMay(context, defined.name, action);
    const type = typeToWrite(defined, asked);
    const entry = orNotFound(await this.entries.lockForUpdate(type, id));
    assertMayOn(context, type, entry, action);
    assertVersion(expected, entry.version, 'entry');
    const locale = translationOf(type);
    return { type, entry: locale ? asTranslation(entry, locale) : entry };
  }

  /** Changes the fields that `data` names. */
  update(context: CallerContext, at: EntryAddress, data: Data): Promise<EntryDto> {
    return this.holding(context, at, async (held) =>
      this.updateHeld(context, held, await readChanges(context, held.type, held.entry, data)),
    );
  }

  /**
   * An update that changes nothing writes nothing, so a webhook that writes back doesn't loop.
   * For a caller who may not publish, an update of a published entry is saved as its draft.
   */
  async updateHeld(
    context: CallerContext,
    held: HeldEntry,
    input: EntryInput,
    kind?: RevisionKind,
  ): Promise<EntryDto> {
    const { type, entry } = held;
    if (!mayPublish(context, type, entry)) {
      assertLeavesReadersAlone(context, held, input, kind);
      if (entry.status === 'published')
        return this.drafts.save(context, held, () => Promise.resolve(input));
    }
    const present = await this.links.allOf(type, entry.id);
    const stored = toStoredInput(held, present, input);
    if (isNewTranslation(entry)) await this.slugs.fillTranslation(held, stored);
    const whole = await this.validator.withUnseenLinks(context, present, stored);
    let changes = changesIn(whole, entry, present);
    const reviewed = { type, entry: withReviewed(entry, input, 'live') };
    if (!isEmpty(changes)) {
      const hooked = await this.hooks.beforeUpdate(context, reviewed, present, changes);
      if (hooked !== changes) changes = changesIn(hooked, entry, present);
    }
    if (isEmpty(changes) && reviewed.entry === entry) {
      return shownToWriter(context, type, input, toEntryDto(type, entry, present));
    }
    const options = { author: context, kind };
    const { after, change } = await this.write(context, reviewed, present, changes, options);
    const followedBy = changes.status && actionFor(changes.status);
    await this.announcer.announce('entry.update', context, type, [{ ...change, followedBy }]);
    if (followedBy) await this.announcer.announce(followedBy, context, type, [change]);
    return shownToWriter(context, type, input, after);
  }

  /** Runs the type's hooks and writes the next version. The caller announces it. */
  async apply(
    writer: Writer,
    held: HeldEntry,
    present: Links,
    input: EntryInput,
    options: ApplyOptions,
  ): Promise<Applied> {
    // A hook has no say in what is left of a translation that is removed.
    if (options.removesTranslation) return this.write(writer, held, present, input, options);
    const action = options.isUndelete ? 'undelete' : 'update';
    const hooked = await this.hooks.beforeUpdate(writer, held, present, input, action);
    // The caller announces the status that it asked for, so a hook can refuse that but not change it.
    const status = input.status ?? hooked.status;
    return this.write(writer, held, present, { ...hooked, status }, options);
  }

  /** Writes the next version and keeps a revision of what it replaces. */
  private async write(
    writer: Writer,
    { type, entry }: HeldEntry,
    present: Links,
    input: EntryInput,
    { author, kind = 'update', isUndelete, onlySetsStatus, removesTranslation }: ApplyOptions,
  ): Promise<Applied> {
    const { id } = entry;
    const changes = changesIn(input, entry, present);
    const status = changes.status ?? entry.status;
    const time = now();
    let updated: Entry = {
      ...entry,
      status,
      version: entry.version + 1,
      data: withMembers(entry.data, changes.values),
      pending: pendingOnce(status, entry),
      publishedAt: entry.publishedAt ?? (status === 'published' ? time : undefined),
      updatedAt: time,
      translations: outdatedBy({ type, entry }, present, changes),
    };
    if (removesTranslation) updated = withTranslation(updated, () => undefined);
    const links = new Map([...present, ...changes.links]);
    if (changes.status === 'published') {
      // The entry answers for its shared values when it is published itself.
      const fields = type.fields.filter(({ view }) => view);
      if (entry.translating) assertComplete({ ...type, fields }, ownValuesOf(updated), links);
      else assertComplete(type, updated.data, links);
    }
    this.validator.assertFits(entry, updated.data);
    await withPlainNames(
      type,
      this.validator.holdAdded(writer, { type: storedType(type), entry }, present, changes),
    );
    await this.reindex(type, updated, isUndelete ? input : changes);
    if (!isEmpty(onlySetsStatus ? { ...changes, status: undefined } : changes)) {
      this.revisions.keep(entry, { ...replacedBy(changes, entry, present), kind, author });
    }
    await this.links.replace(id, changes.links);
    this.entries.update(updated);

    const before = toEntryDto(type, entry, present);
    const after = toEntryDto(type, updated, links);
    const oldLinks = linksIn(type, entry, present);
    return { after, change: { id, data: after.data, oldData: before.data, oldLinks } };
  }

  private async reindex(type: ContentType, entry: Entry, input: EntryInput): Promise<void> {
    const { id } = entry;
    const named = storedType(type).fields.filter((field) =>
      isRelation(field) ? input.links.has(field) : input.values.has(field.name),
    );
    const taken = await this.values.replace(id, named, valueRows(type, named, id, input));
    if (taken) throw new ValueTaken(entry.translating ? splitName(taken.field).name : taken.field);
    if (input.values.size > 0 || entry.translating)
      await this.entryIndex.put(type, [asStored(entry)]);
  }
}

/** Refuses the updates that a draft can't stand in for. */
function assertLeavesReadersAlone(
  writer: Writer,
  { type, entry }: HeldEntry,
  { status }: EntryInput,
  kind?: RevisionKind,
): void {
  const refuse = (change: string): void => assertMayPublish(writer, type, entry, change);
  assertMayChangeScheduled(writer, type, entry);
  if (!type.with_draft_publish) refuse('on a type without drafts, an update');
  if (status && status !== entry.status) refuse(`setting ${STATUS}`);
  if (kind === 'increment' && entry.status === 'published') refuse('an increment');
}

/** The part of the input that differs from the entry. */
function changesIn(input: EntryInput, entry: Entry, present: Links): EntryInput {
  const stored = splitMembers(entry.data);
  const isMoved = ([field, ids]: [RelationField, string[]]): boolean =>
    !isDeepStrictEqual(ids, present.get(field));
  return {
    values: new Map([...input.values].filter(([name, json]) => json !== stored.get(name))),
    links: new Map([...input.links].filter(isMoved)),
    status: input.status === entry.status ? undefined : input.status,
  };
}

const isEmpty = ({ values, links, status }: EntryInput): boolean =>
  values.size === 0 && links.size === 0 && !status;

/** Includes every `belongs_to`, since a target's delete clears one without keeping a revision. */
function replacedBy(changes: EntryInput, entry: Entry, present: Links): Content {
  const stored = splitMembers(entry.data);
  const links = [...present].filter(([field]) => changes.links.has(field) || isBelongsTo(field));
  return {
    values: new Map([...changes.values.keys()].map((name) => [name, stored.get(name)])),
    links: byName(new Map(links)),
  };
}

/** A change of status ends a schedule, unless that has a draft left to publish. */
function pendingOnce(status: Status, { status: before, pending }: Entry): Pending {
  const stays = status === before || (status === 'published' && pending.hasDraft);
  return stays ? pending : { hasDraft: pending.hasDraft };
}

export const actionFor = (status: Status): 'entry.publish' | 'entry.unpublish' =>
  status === 'draft' ? 'entry.unpublish' : 'entry.publish';
