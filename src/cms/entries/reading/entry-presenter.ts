import { Injectable } from '@nestjs/common';
import { isBelongsTo, isNested, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import { isPreviewOf } from '../../platform/context/rights.js';
import { Yielder } from '../../platform/yielder.js';
import { toInput } from '../drafts/draft.model.js';
import { DraftRepository } from '../drafts/draft.repository.js';
import type { EntryDto } from '../entries.dto.js';
import { STATES, type Entry, type Links } from '../entry.model.js';
import type { Selection } from '../input/selection.js';
import { withMembers } from '../json/members.js';
import { linksIn, translatedRelation } from '../locales/fallback.js';
import type { Scope } from '../search/query.model.js';
import { RelatedEntries } from '../search/related-entries.js';
import type { Sized } from '../storage/batches.js';
import { LinkRepository } from '../storage/link.repository.js';
import { toEntryDto, viewFor } from './entry-view.js';
import { HiddenIds } from './hidden-ids.js';
import type { Reading } from './reading.js';

const ANY_ENTRY: Scope = { states: STATES, conditions: [] };

/** An entry on its way into a response, with what populating it needs. */
export interface Shown {
  dto: EntryDto;
  /** The targets of its `belongs_to` fields that the caller is shown, by the field's name. */
  targets: Map<string, Sized>;
  /** The links that its draft has in place of the stored ones. */
  drafted?: Links;
}

/** Turns the stored entries of one level of a response into what the caller may see of them. */
@Injectable()
export class EntryPresenter {
  constructor(
    private readonly related: RelatedEntries,
    private readonly drafts: DraftRepository,
    private readonly links: LinkRepository,
    private readonly hiddenIds: HiddenIds,
  ) {}

  /** With `members`, their data has only those. */
  async present(
    reading: Reading,
    type: ContentType,
    entries: Entry[],
    members?: Selection['members'],
  ): Promise<Shown[]> {
    const { context } = reading;
    const scopes = new Map<RelationField, Scope>();
    for (const field of type.fields.filter(isBelongsTo)) {
      scopes.set(field, (await reading.shownIdsOf(type, field)) ?? ANY_ENTRY);
    }
    const targetsOf = new Map(entries.map(({ id }) => [id, new Map<string, Sized>()]));
    for (const link of await this.related.links([...targetsOf.keys()], scopes)) {
      targetsOf.get(link.owner)?.set(link.field, link);
    }

    const ownLinksOf = type.view && (await this.ownLinks(reading, type, entries));

    const view = viewFor(context, type, members);
    const shown: Shown[] = [];
    const yielder = new Yielder();
    for (const stored of entries) {
      const targets = targetsOf.get(stored.id) as Map<string, Sized>;
      const isPreviewed = stored.id === context.preview?.entryId;
      const draft = isPreviewed ? await this.previewed(reading, type, stored) : undefined;
      if (draft) await this.replaceTargets(targets, draft.links, scopes);
      const entry = draft?.entry ?? stored;
      const links: Links = new Map(ownLinksOf?.(stored.id));
      for (const field of scopes.keys()) {
        const target = targets.get(field.name);
        links.set(field, target ? [target.id] : []);
      }
      shown.push({ dto: view(toEntryDto(type, entry, links)), targets, drafted: draft?.links });
      // Even an await of nothing costs as much as a small entry does.
      const pause = yielder.yieldIfDue();
      if (pause) await pause;
    }
    if (type.fields.some(isNested)) {
      await this.hiddenIds.removeFrom(
        reading,
        type,
        shown.map(({ dto }) => dto),
      );
    }
    return shown;
  }

  /** The entry with its drafts and the links that they change, if the read has a preview token for it. */
  async previewed(
    { context }: Reading,
    type: ContentType,
    stored: Entry,
  ): Promise<{ entry: Entry; links: Links } | undefined> {
    const { id, translations } = stored;
    if (id !== context.preview?.entryId || !isPreviewOf(context, type)) return undefined;
    const own = toInput(type, await this.drafts.find(id));
    const entry = { ...stored, data: withMembers(stored.data, own.values) };
    const locale = translationOf(type);
    if (!locale) return { entry, links: own.links };

    const translation = translations?.[locale];
    const translated = toInput(type, await this.drafts.find(id, locale));
    entry.data = withMembers(entry.data, translated.values);
    if (translation) {
      entry.translations = { ...translations, [locale]: { ...translation, status: 'published' } };
    }
    const present = await this.links.allOf(type, id);
    const links = new Map([...present, ...own.links, ...translated.links]);
    return { entry, links: linksIn(type, entry, links) };
  }

  /** Enough of a translation's own links to tell an editor which of its relations fall back. */
  private async ownLinks(
    { context }: Reading,
    type: ContentType,
    entries: Entry[],
  ): Promise<((entryId: string) => Links) | undefined> {
    const locale = translationOf(type);
    const ids = entries.filter(({ translations }) => translations).map(({ id }) => id);
    if (!locale || context.kind === 'anonymous' || ids.length === 0) return undefined;
    const localized = type.fields.filter(isRelation).filter(({ view }) => view);
    const fields = localized.map((field) => translatedRelation(type, field, locale));
    return this.links.upToTwoOf(ids, fields);
  }

  private async replaceTargets(
    targets: Shown['targets'],
    drafted: Links,
    scopes: ReadonlyMap<RelationField, Scope>,
  ): Promise<void> {
    for (const [field, scope] of scopes) {
      const ids = drafted.get(field);
      if (!ids) continue;
      const [target] = await this.related.sizes(ids, scope);
      if (target) targets.set(field.name, target);
      else targets.delete(field.name);
    }
  }
}
