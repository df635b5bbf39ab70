import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo, isRelation, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { PatternMatcher } from '../../content-types/patterns/patterns.js';
import { checkStoredValue } from '../../content-types/values/field-value.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryDto } from '../entries.dto.js';
import { orNotFound, visibleStates, type Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { splitMembers, type MemberChanges, type Members } from '../json/members.js';
import { ReadBudget } from '../reading/read-budget.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { RevisionRepository } from '../storage/revision.repository.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import type { RevisionDto } from './revisions.dto.js';

const PAGE_SIZES = { usual: 200, most: 200 };

@Injectable()
export class RevisionsService {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly revisions: RevisionRepository,
    private readonly updater: EntryUpdater,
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
    return rows.map((row) => ({
      id: row.id,
      entry_id: row.entry_id,
      data: new JsonText(row.data),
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
    const links: Links = new Map();
    for (const field of type.fields.filter(isRelation)) {
      // These links are hidden from the caller, and a refusal would tell of them.
      if (!isBelongsTo(field) && !mayUseSchema(context, field.relation_to)) continue;
      const ids = JSON.parse(old.get(field.name) ?? '[]') as string[];
      // Holding a target that is linked already would deadlock with whoever is deleting it.
      const linked = new Set(present.get(field));
      const others = ids.filter((target) => !linked.has(target));
      const held = await this.entries.holdExisting(type.tenantId, field.relation_to, others);
      const targets = ids.filter((target) => linked.has(target) || held.has(target));
      if (targets.length === 0 && field.required) continue;
      links.set(field, isBelongsTo(field) ? targets.slice(0, 1) : targets);
    }
    return links;
  }
}

/**
 * The type's present fields get their old values, under its present rules. Where there is none,
 * an optional field is emptied and a required one is left alone.
 */
async function valuesBackTo(type: ContentType, old: Members): Promise<MemberChanges> {
  const values: MemberChanges = new Map();
  const problems = new Problems();
  const patterns = new PatternMatcher();
  const yielder = new Yielder();
  for (const field of type.fields.filter(isValueField)) {
    const json = old.get(field.name);
    if (hasValue(json)) {
      const checked = await checkStoredValue(field, json, patterns);
      values.set(field.name, problems.take(field.name, checked));
    } else if (!field.required) {
      values.set(field.name, json);
    }
    await yielder.yieldIfDue();
  }
  problems.throwIfAny();
  return values;
}
