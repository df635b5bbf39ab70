import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { idMemberOf, isBelongsTo, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { EntryDto } from '../entries.dto.js';
import {
  orNotFound,
  visibleStates,
  type Entry,
  type EntryInput,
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
    return this.updater.edit(context, typeName, id, async (type, entry) => {
      const revision = await this.revisions.find(entry, revisionId);
      if (!revision) throw new NotFoundException('revision not found');
      return this.changesBackTo(type, entry, decodeValues(revision.data));
    });
  }

  /**
   * The type's present fields get their old values, under its present rules. Where there is none,
   * or the entry pointed to is gone, an optional field is emptied and a required one is left alone.
   */
  private async changesBackTo(type: ContentType, entry: Entry, old: Values): Promise<EntryInput> {
    const data: Data = {};
    for (const field of type.fields.filter(isBelongsTo)) {
      const id = old.get(idMemberOf(field));
      const ids = typeof id === 'string' ? [id] : [];
      const [target = null] = await this.entries.holdExisting(
        type.tenantId,
        field.relation_to,
        ids,
      );
      if (target !== null || !field.required) data[field.name] = target;
    }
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
