import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo, isRelation, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { EntryDto } from '../entries.dto.js';
import {
  orNotFound,
  visibleStates,
  type Entry,
  type EntryInput,
  type Links,
  type Values,
} from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { decodeValues } from '../storage/entry.tables.js';
import { RevisionRepository } from '../storage/revision.repository.js';
import { EntryUpdater, readChanges } from '../writing/entry-updater.js';
import type { RevisionDto } from './revisions.dto.js';

const PAGE_SIZES = { usual: 200, most: 200 };

@Injectable()
export class RevisionsService {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly revisions: RevisionRepository,
    private readonly updater: EntryUpdater,
  ) {}

  /** What an entry said while it was a draft stays hidden from viewers after it is published. */
  async list(
    context: CallerContext,
    typeName: string,
    id: string,
    query: PageQueryDto,
  ): Promise<RevisionDto[]> {
    const states = visibleStates(context);
    const type = await this.catalog.get(context, typeName);
    const entry = orNotFound(await this.entries.find(type, id, states));
    const rows = await this.revisions.list(entry, states, pageWindow(query, PAGE_SIZES));
    return rows.map((row) => ({
      id: row.id,
      entry_id: row.entry_id,
      data: JSON.parse(row.data) as Data,
      created_at: row.created_at,
    }));
  }

  restore(
    context: CallerContext,
    typeName: string,
    id: string,
    revisionId: string,
  ): Promise<EntryDto> {
    return this.updater.edit(context, typeName, id, async (type, entry, links) => {
      const revision = await this.revisions.find(entry, revisionId);
      if (!revision) throw new NotFoundException('revision not found');
      const relations = await this.relationsBackTo(
        context,
        type,
        links,
        decodeValues(revision.links),
      );
      return this.changesBackTo(type, entry, decodeValues(revision.data), relations);
    });
  }

  /** Each relation's old targets that still exist. With none, a required one is left alone. */
  private async relationsBackTo(
    context: CallerContext,
    type: ContentType,
    present: Links,
    old: Values,
  ): Promise<Data> {
    const data: Data = {};
    for (const field of type.fields.filter(isRelation)) {
      // These links are hidden from the caller, and a refusal would tell of them.
      if (!isBelongsTo(field) && !mayUseSchema(context, field.relation_to)) continue;
      const ids = (old.get(field.name) ?? []) as string[];
      // Holding a target that is linked already would deadlock with whoever is deleting it.
      const linked = new Set(present.get(field));
      const others = ids.filter((target) => !linked.has(target));
      const held = await this.entries.holdExisting(type.tenantId, field.relation_to, others);
      const targets = ids.filter((target) => linked.has(target) || held.has(target));
      if (targets.length === 0 && field.required) continue;
      data[field.name] = isBelongsTo(field) ? (targets[0] ?? null) : targets;
    }
    return data;
  }

  /**
   * The type's present fields get their old values, under its present rules. Where there is none,
   * an optional field is emptied and a required one is left alone.
   */
  private changesBackTo(type: ContentType, entry: Entry, old: Values, relations: Data): EntryInput {
    const data = { ...relations };
    const unset: string[] = [];
    for (const { name, required } of type.fields.filter(isValueField)) {
      const value = old.get(name);
      if (required && (value ?? null) === null) continue;
      if (value === undefined) unset.push(name);
      else data[name] = value;
    }
    const input = readChanges(type, entry, data);
    for (const name of unset) input.values.set(name, undefined);
    return input;
  }
}
