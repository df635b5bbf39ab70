import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo, isRelation, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { EntryDto } from '../entries.dto.js';
import { orNotFound, visibleStates, type Entry, type Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { splitMembers, type MemberChanges, type Members } from '../json/members.js';
import { MediaFields } from '../media/media-fields.js';
import { ReadBudget } from '../reading/read-budget.js';
import { isEditor, visibleData } from '../reading/visibility.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { RevisionRow } from '../storage/entry.tables.js';
import { RevisionRepository } from '../storage/revision.repository.js';
import type { EntryAddress } from '../writing/entry-locks.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { LinkTargets } from '../writing/link-targets.js';
import { recheck } from '../writing/recheck.js';
import type { LinkedRevisionDto, RevisionDto } from './revisions.dto.js';

const PAGE_SIZES = { usual: 200, most: 200 };

@Injectable()
export class RevisionsService {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly revisions: RevisionRepository,
    private readonly updater: EntryUpdater,
    private readonly targets: LinkTargets,
    private readonly media: MediaFields,
    private readonly budget: ReadBudget,
  ) {}

  /** What an entry said while it was a draft stays hidden from viewers after it is published. */
  list(
    context: CallerContext,
    typeName: string,
    id: string,
    query: PageQueryDto,
  ): Promise<RevisionDto[]> {
    const states = visibleStates(context);
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      const entry = orNotFound(await this.entries.find(type, id, states));
      const rows = await this.budget.run(context.tenantId, (reserve) =>
        this.revisions.list(entry, states, pageWindow(query, PAGE_SIZES), reserve),
      );
      const showsAuthor = isEditor(context);
      return rows.map((row) => ({
        id: row.id,
        entry_id: row.entry_id,
        data: new JsonText(visibleData(context, type, row.data)),
        created_at: row.created_at,
        author_id: showsAuthor ? row.author_id : null,
        author: showsAuthor ? row.author : null,
      }));
    });
  }

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    revisionId: string,
  ): Promise<LinkedRevisionDto> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      const entry = orNotFound(await this.entries.find(type, id, visibleStates(context)));
      return this.budget.run(context.tenantId, async (reserve) => {
        const row = await this.find(entry, revisionId);
        reserve(row.data.length + row.links.length);
        const links = [...notedLinks(context, type, row.links)];
        return {
          id: row.id,
          entry_id: row.entry_id,
          data: new JsonText(visibleData(context, type, row.data)),
          links: Object.fromEntries(links.map(([{ name }, ids]) => [name, ids])),
          created_at: row.created_at,
          author_id: row.author_id,
          author: row.author,
        };
      });
    });
  }

  restore(context: CallerContext, at: EntryAddress, revisionId: string): Promise<EntryDto> {
    return this.updater.edit(context, at, async (type, entry, links) => {
      const revision = await this.find(entry, revisionId);
      return {
        links: await this.linksBackTo(context, type, links, revision.links),
        values: await valuesBackTo(type, await this.withoutLostFiles(type, revision.data)),
      };
    });
  }

  private async find(entry: Entry, id: string): Promise<RevisionRow> {
    const revision = await this.revisions.find(entry, id);
    if (!revision) throw new NotFoundException('revision not found');
    return revision;
  }

  /** A revision doesn't keep a file from being deleted, and one that is gone counts as no value. */
  private async withoutLostFiles(type: ContentType, data: string): Promise<Members> {
    const values = splitMembers(data);
    const lost = await this.media.holdIn(type.tenantId, type.fields, [{ values }]);
    for (const { field } of lost) values.delete(field);
    return values;
  }

  /** Each relation's old targets that still exist. With none, a required one is left alone. */
  private async linksBackTo(
    context: CallerContext,
    type: ContentType,
    present: Links,
    old: string,
  ): Promise<Links> {
    const links = await this.targets.surviving(type, present, notedLinks(context, type, old));
    return new Map([...links].filter(([field, ids]) => ids.length > 0 || !field.required));
  }
}

/** A revision's links, less those that are hidden from the caller: even a refusal would tell of them. */
function notedLinks(context: CallerContext, type: ContentType, json: string): Links {
  const noted = splitMembers(json);
  return new Map(
    type.fields
      .filter(isRelation)
      .filter((field) => isBelongsTo(field) || mayUseSchema(context, field.relation_to))
      .map((field) => [field, JSON.parse(noted.get(field.name) ?? '[]') as string[]]),
  );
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
