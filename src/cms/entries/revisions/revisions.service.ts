import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo, isRelation, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import { hasRole } from '../../platform/context/roles.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { EntryDto } from '../entries.dto.js';
import { orNotFound, visibleStates, type Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { splitMembers, type MemberChanges, type Members } from '../json/members.js';
import { ReadBudget } from '../reading/read-budget.js';
import { visibleData } from '../reading/visibility.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { RevisionRepository } from '../storage/revision.repository.js';
import type { EntryAddress } from '../writing/entry-locks.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { LinkTargets } from '../writing/link-targets.js';
import { recheck } from '../writing/recheck.js';
import type { RevisionDto } from './revisions.dto.js';

const PAGE_SIZES = { usual: 200, most: 200 };

@Injectable()
export class RevisionsService {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly revisions: RevisionRepository,
    private readonly updater: EntryUpdater,
    private readonly targets: LinkTargets,
    private readonly budget: ReadBudget,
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
    const rows = await this.budget.run(context.tenantId, (reserve) =>
      this.revisions.list(entry, states, pageWindow(query, PAGE_SIZES), reserve),
    );
    const isEditor = hasRole(context, 'editor');
    return rows.map((row) => ({
      id: row.id,
      entry_id: row.entry_id,
      data: new JsonText(visibleData(context, type, row.data)),
      created_at: row.created_at,
      author_id: isEditor ? row.author_id : null,
      author: isEditor ? row.author : null,
    }));
  }

  restore(context: CallerContext, at: EntryAddress, revisionId: string): Promise<EntryDto> {
    return this.updater.edit(context, at, async (type, entry, links) => {
      const revision = await this.revisions.find(entry, revisionId);
      if (!revision) throw new NotFoundException('revision not found');
      return {
        links: await this.linksBackTo(context, type, links, splitMembers(revision.links)),
        values: await valuesBackTo(type, splitMembers(revision.data)),
      };
    });
  }

  /** Each relation's old targets that still exist. With none, a required one is left alone. */
  private async linksBackTo(
    context: CallerContext,
    type: ContentType,
    present: Links,
    old: Members,
  ): Promise<Links> {
    // Some links are hidden from the caller, and a refusal would tell of them.
    const fields = type.fields
      .filter(isRelation)
      .filter((field) => isBelongsTo(field) || mayUseSchema(context, field.relation_to));
    const noted: Links = new Map(
      fields.map((field) => [field, JSON.parse(old.get(field.name) ?? '[]') as string[]]),
    );
    const links = await this.targets.surviving(type, present, noted);
    return new Map([...links].filter(([field, ids]) => ids.length > 0 || !field.required));
  }
}

/**
 * The type's present fields get their old values, under its present rules. Where there is none,
 * an optional field is emptied and a required one is left alone.
 */
async function valuesBackTo(type: ContentType, old: Members): Promise<MemberChanges> {
  const values: MemberChanges = new Map();
  for (const { name, required } of type.fields.filter(isValueField)) {
    if (hasValue(old.get(name)) || !required) values.set(name, old.get(name));
  }
  const problems = new Problems();
  await recheck(type, { values, links: new Map() }, problems);
  problems.throwIfAny();
  return values;
}
