import { Injectable } from '@nestjs/common';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import { isPreviewOf } from '../../platform/context/rights.js';
import { Yielder } from '../../platform/yielder.js';
import { toInput } from '../drafts/draft.model.js';
import { DraftRepository } from '../drafts/draft.repository.js';
import type { EntryDto } from '../entries.dto.js';
import { STATES, type Entry, type EntryInput, type Links } from '../entry.model.js';
import type { Selection } from '../input/selection.js';
import { withMembers } from '../json/members.js';
import type { Scope } from '../search/query.model.js';
import { RelatedEntries } from '../search/related-entries.js';
import type { Sized } from '../storage/batches.js';
import { toEntryDto, viewFor } from './entry-view.js';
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

    const view = viewFor(context, type, members);
    const shown: Shown[] = [];
    const yielder = new Yielder();
    for (const stored of entries) {
      const targets = targetsOf.get(stored.id) as Map<string, Sized>;
      const isPreviewed = stored.id === context.preview?.entryId;
      const draft = isPreviewed ? await this.previewedChanges(reading, type, stored.id) : undefined;
      if (draft) await this.replaceTargets(targets, draft.links, scopes);
      const entry = draft ? { ...stored, data: withMembers(stored.data, draft.values) } : stored;
      const links: Links = new Map();
      for (const field of scopes.keys()) {
        const target = targets.get(field.name);
        if (target) links.set(field, [target.id]);
      }
      shown.push({ dto: view(toEntryDto(type, entry, links)), targets, drafted: draft?.links });
      // Even an await of nothing costs as much as a small entry does.
      const pause = yielder.yieldIfDue();
      if (pause) await pause;
    }
    return shown;
  }

  /** The changes in the entry's draft, if the read has a preview token for it. */
  async previewedChanges(
    { context }: Reading,
    type: ContentType,
    id: string,
  ): Promise<EntryInput | undefined> {
    if (id !== context.preview?.entryId || !isPreviewOf(context, type)) return undefined;
    return toInput(type, await this.drafts.find(id));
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
