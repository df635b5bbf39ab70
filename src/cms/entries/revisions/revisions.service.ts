import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import {
  findField,
  isBelongsTo,
  isRelation,
  isValueField,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import {
  storedType,
  translatedName,
  translationOf,
} from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { mayRead } from '../../platform/context/rights.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import { Yielder } from '../../platform/yielder.js';
import { DraftWriter } from '../drafts/draft-writer.js';
import type { EntryDto } from '../entries.dto.js';
import {
  assertMayOn,
  editedEntries,
  isMasked,
  visibleEntries,
  writeMask,
  type Visibility,
} from '../entry-access.js';
import { STATUSES, byName, orNotFound } from '../entry.model.js';
import type { Entry, EntryAddress, EntryInput, Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { joinMembers, onlyMembers, type MemberChanges } from '../json/members.js';
import { linksIn as linksInLocale } from '../locales/fallback.js';
import { typeToWrite } from '../locales/translating.js';
import { asTranslation, heldTranslation, newTranslation } from '../locales/translation.model.js';
import {
  isEditor,
  toEntryDto,
  visibleMembers,
  withoutPrivateNested,
} from '../reading/entry-view.js';
import { HiddenIds } from '../reading/hidden-ids.js';
import { ReadBudget } from '../reading/read-budget.js';
import { Reading } from '../reading/reading.js';
import { assertPageFits } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { EntryValidator, recheck } from '../writing/entry-validator.js';
import { RevisionSanitizer } from './revision-sanitizer.js';
import { RevisionRepository, type Revision } from './revision.repository.js';
import type { LinkedRevisionDto, RestoreDto, RevisionDto } from './revisions.dto.js';

const PAGE_SIZES = { usual: 200, most: 200 };

@Injectable()
export class RevisionsService {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly revisions: RevisionRepository,
    private readonly updater: EntryUpdater,
    private readonly drafts: DraftWriter,
    private readonly validator: EntryValidator,
    private readonly budget: ReadBudget,
    private readonly hiddenIds: HiddenIds,
  ) {}

  /** Viewers never see a draft, nor what an entry said while it was hidden. */
  list(
    context: CallerContext,
    typeName: string,
    id: string,
    query: PageQueryDto,
    locale?: unknown,
  ): Promise<RevisionDto[]> {
    return this.catalog.read(
      context,
      async (typeOf) => {
        const type = typeToWrite(await typeOf(typeName), locale);
        return this.budget.run(context.tenantId, async (reserve) => {
          const entry = await this.entryOf(type, id, visibleEntries(context, type));
          assertMayOn(context, type, entry, 'history');
          const states = isEditor(context, type, entry) ? STATUSES : (['published'] as const);
          const isShown = !entry.translating || heldTranslation(entry)?.status === 'published';
          if (!isShown && states !== STATUSES) return [];
          reserve(entry.data.length);
          const links = (await this.links.of([id], storedType(type).fields.filter(isBelongsTo)))(
            id,
          );
          return this.database.scan(async () => {
            const versions = await this.revisions.versions(
              entry,
              states,
              pageWindow(query, PAGE_SIZES),
            );
            const page: RevisionDto[] = [];
            const yielder = new Yielder();
            const sanitizer = states === STATUSES ? undefined : new RevisionSanitizer(type);
            let bytes = 0;
            for await (const revision of this.revisions.read(entry, byName(links), versions)) {
              const dto = toRevisionDto(context, type, entry, revision);
              if (sanitizer) dto.data = await sanitizer.sanitize(dto.data);
              const size = Buffer.byteLength(dto.data.toString());
              assertPageFits(page.push(dto), (bytes += size));
              reserve(size);
              await yielder.yieldIfDue();
            }
            const reading = new Reading(context, {}, typeOf, reserve);
            await this.hiddenIds.removeFrom(reading, type, page, { withLinks: true });
            return page;
          });
        });
      },
      'history',
    );
  }

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    revisionId: string,
    locale?: unknown,
  ): Promise<LinkedRevisionDto> {
    return this.catalog.read(
      context,
      async (typeOf) => {
        const type = typeToWrite(await typeOf(typeName), locale);
        return this.budget.run(context.tenantId, async (reserve) => {
          const entry = await this.entryOf(type, id, editedEntries(context, type));
          assertMayOn(context, type, entry, 'history');
          const isShown = visibleMembers(context, type, entry, 'history') ?? Boolean;
          const fields = type.fields.filter(({ name }) => isShown(name));
          const present = await this.links.allOf(type, id);
          const revision = await this.database.scan(() => this.find(entry, present, revisionId));
          const dto = toRevisionDto(context, type, entry, revision);
          reserve(dto.data.toString().length);
          return Object.assign(dto, {
            links: Object.fromEntries(byName(linksIn(context, fields, ownPart(type, revision)))),
            incremented_fields: revision.incrementedSince.filter(
              (name) => findField(type, name) && isShown(name),
            ),
          });
        });
      },
      'history',
    );
  }

  /** A draft was never approved for readers, so it is only ever restored as a draft. */
  restore(
    context: CallerContext,
    at: EntryAddress,
    revisionId: string,
    { fields, as_draft }: RestoreDto,
  ): Promise<EntryDto> {
    return this.updater.holding(context, at, async (held) => {
      const { type, entry } = held;
      assertMayOn(context, type, entry, 'history');
      const present = await this.links.allOf(type, entry.id);
      const revision = ownPart(type, await this.find(entry, present, revisionId));
      // A restored value can be read, so it takes both rights.
      const isShown = visibleMembers(context, type, entry, 'history') ?? Boolean;
      const mask = writeMask(context, type, entry);
      const isOpen = ({ name, localized }: Field): boolean =>
        isShown(name) && !isMasked(type, mask, name) && (!entry.translating || localized === true);
      const chosen = fields
        ? namedFields(type, fields, isOpen)
        : defaultFields(type, revision).filter(isOpen);
      const asDraft = as_draft === true || revision.kind === 'draft';
      const isDraft = asDraft || entry.status === 'draft';
      const links = linksInLocale(type, entry, present);
      const input = await this.backTo(context, type, chosen, links, revision, isDraft);
      return asDraft
        ? this.drafts.save(context, held, () => Promise.resolve(input))
        : this.updater.updateHeld(context, held, input);
    });
  }

  /** The entry, or its translation into the type's locale. */
  private async entryOf(type: ContentType, id: string, visible: Visibility): Promise<Entry> {
    const entry = orNotFound(await this.entries.find(type, id, visible));
    const locale = translationOf(type);
    return locale ? asTranslation(entry, locale) : entry;
  }

  private async find(entry: Entry, present: Links, id: string): Promise<Revision> {
    const version = await this.revisions.versionOf(entry, id);
    const versions = version === undefined ? [] : [version];
    for await (const found of this.revisions.read(entry, byName(present), versions)) return found;
    throw new NotFoundException('revision not found');
  }

  /**
   * The fields' old values under the type's present rules. Where there was none, or its target or
   * file is gone, an optional field is emptied and a required one is left alone.
   */
  private async backTo(
    context: CallerContext,
    type: ContentType,
    fields: Field[],
    present: Links,
    revision: Revision,
    isDraft: boolean,
  ): Promise<EntryInput> {
    const old = await this.validator.surviving(type, present, linksIn(context, fields, revision));
    const links = new Map([...old].filter(([field, ids]) => ids.length > 0 || !field.required));

    const noted: MemberChanges = new Map(
      fields.map(({ name }) => [name, revision.values.get(name)]),
    );
    await this.validator.dropLost(type, noted);
    const values: MemberChanges = new Map();
    for (const { name, required } of fields.filter(isValueField)) {
      const json = noted.get(name);
      if (hasValue(json) || !required) values.set(name, json);
    }
    const problems = new Problems();
    await recheck(type, { values, links }, problems, isDraft);
    problems.throwIfAny();
    return { values, links };
  }
}

function toRevisionDto(
  context: CallerContext,
  type: ContentType,
  entry: Entry,
  revision: Revision,
): RevisionDto {
  const values = joinMembers(revision.values);
  const links = linksIn(context, storedType(type).fields, revision);
  // Whether other translations were published then is not recorded, so it falls back on none.
  const translations = { [revision.locale]: newTranslation(revision.state) };
  const then = {
    ...entry,
    status: revision.state,
    data: values,
    translations,
    translating: undefined,
  };
  const dto = revision.format === 1 ? undefined : toEntryDto(type, then, links);
  const data = dto?.data.toString() ?? values;
  const isForEditor = isEditor(context, type, entry);
  const forEditors = <T>(value: T): T | null => (isForEditor ? value : null);
  const isShown = visibleMembers(context, type, entry, 'history');
  const shown = isForEditor ? data : withoutPrivateNested(type, data);
  return {
    id: revision.id,
    entry_id: revision.entry_id,
    version: revision.version,
    kind: revision.kind,
    data: new JsonText(isShown ? onlyMembers(shown, isShown) : shown),
    changed_fields: forEditors(revision.changedFields?.filter(isShown ?? Boolean) ?? null),
    fallback_fields: forEditors(dto?.fallback_fields?.filter(isShown ?? Boolean)) ?? undefined,
    created_at: revision.created_at,
    author_id: forEditors(revision.author_id),
    author: forEditors(revision.author),
    saved_by_id: forEditors(revision.saved_by_id),
    saved_by: forEditors(revision.saved_by),
  };
}

/** A translation's own values and links in a revision, by the names of their fields. */
function ownPart(type: ContentType, revision: Revision): Revision {
  const locale = translationOf(type);
  if (!locale) return revision;
  const own = <T>(stored: Map<string, T>): Map<string, T> =>
    new Map(
      type.fields.flatMap(({ name, localized }) => {
        const value = stored.get(localized ? translatedName(name, locale) : name);
        return value === undefined ? [] : [[name, value] as const];
      }),
    );
  return { ...revision, values: own(revision.values), links: own(revision.links) };
}

/** Leaves out the links that are hidden from the caller, since even a refusal would reveal them. */
function linksIn(context: CallerContext, fields: Field[], revision: Revision): Links {
  return new Map(
    fields
      .filter(isRelation)
      .filter((field) => isBelongsTo(field) || mayRead(context, field.relation_to))
      .map((field) => [field, revision.links.get(field.name) ?? []]),
  );
}

/** An increment records something that happened, such as a sale, which a restore must not undo. */
function defaultFields(type: ContentType, revision: Revision): Field[] {
  return type.fields.filter(({ name }) =>
    revision.kind === 'draft'
      ? revision.changedFields?.includes(name)
      : !revision.incrementedSince.includes(name),
  );
}

function namedFields(
  type: ContentType,
  names: string[],
  isOpen: (field: Field) => boolean,
): Field[] {
  return [...new Set(names)].map((name) => {
    const field = findField(type, name);
    if (field && isOpen(field)) return field;
    const message = `fields names ${name}, which is not a field of ${type.name}`;
    throw ValidationFailed.of('fields', 'unknown_field', message);
  });
}
