import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'kysely';
import { isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field, RelationField } from '../../content-types/content-type.model.js';
import { storedType } from '../../content-types/locales/localized-types.js';
import { MAX_LINKS } from '../../fields/types/relation.js';
import { Database } from '../../platform/database/database.js';
import type { Tables } from '../../platform/database/tables.js';
import { type Links } from '../entry.model.js';
import { isLinkOf } from '../locales/fallback.js';
import { BATCH_ITEMS, inBatches, inGroupsOf } from './batches.js';
import type { LinkRow } from './entry.tables.js';

export const LINKS_PER_QUERY = 5000;

type Link = Omit<LinkRow, 'position'>;

const mostLinksOf = (fields: RelationField[]): number =>
  fields.reduce((sum, field) => sum + (isBelongsTo(field) ? 1 : MAX_LINKS), 0);

/** How many entries' links in these fields surely fit one query. */
export function entriesPerQuery(fields: RelationField[]): number {
  return Math.max(1, Math.min(BATCH_ITEMS, Math.floor(LINKS_PER_QUERY / mostLinksOf(fields))));
}

export function linkRows(entryId: string, links: Links): LinkRow[] {
  return [...links].flatMap(([{ name }, ids]) =>
    ids.map((id, position) => ({ entry_id: entryId, field: name, target_id: id, position })),
  );
}

/** Both kinds of relation. */
@Injectable()
export class LinkRepository {
  constructor(private readonly database: Database) {}

  /** What these fields of each entry point to, by entry id. See {@link entriesPerQuery}. */
  async of(entryIds: string[], fields: RelationField[]): Promise<(entryId: string) => Links> {
    const batches: Link[][] = [];
    const fieldsPerQuery =
      mostLinksOf(fields) > LINKS_PER_QUERY ? LINKS_PER_QUERY / MAX_LINKS : fields.length;
    const shared = fields.filter(({ view }) => !view);
    for (const some of inGroupsOf(fieldsPerQuery, shared)) {
      const select = this.from(entryIds, some).select(['entry_id', 'field', 'target_id']);
      batches.push(await select.orderBy('position').orderBy('target_id').execute());
    }
    for (const field of fields.filter(({ view }) => view)) {
      const select = this.database.query
        .selectFrom('entry_links')
        .select(['entry_id', 'target_id'])
        .where('entry_id', 'in', entryIds)
        .where(isLinkOf(field));
      const links = await select.orderBy('position').orderBy('target_id').execute();
      batches.push(links.map((link) => ({ field: field.name, ...link })));
    }
    return byEntry(batches, fields);
  }

  /** What every relation of one entry points to, in every locale. See `linksIn`. */
  async allOf(type: ContentType, entryId: string): Promise<Links> {
    return (await this.of([entryId], storedType(type).fields.filter(isRelation)))(entryId);
  }

  /** Tells none from one from several, for fields that may have been `many_to_many` until now. */
  async upToTwoOf(
    entryIds: string[],
    fields: RelationField[],
  ): Promise<(entryId: string) => Links> {
    if (fields.length === 0) return byEntry([], fields);
    const rows = await this.from(entryIds, fields)
      .select(['entry_id', 'field'])
      .select(({ fn }) => [fn.min('target_id').as('first'), fn.max('target_id').as('last')])
      .groupBy(['entry_id', 'field'])
      .execute();
    const links = rows.map(({ entry_id, field, first, last }) =>
      [...new Set([first, last])].map((target_id) => ({ entry_id, field, target_id })),
    );
    return byEntry(links, fields);
  }

  /** The targets must be held. */
  async add(rows: Iterable<LinkRow>): Promise<void> {
    for (const batch of inBatches(rows)) {
      const insert = this.database.query
        .insertInto('entry_links')
        .values(batch)
        .onConflict((conflict) =>
          conflict
            .columns(['entry_id', 'field', 'target_id'])
            .doUpdateSet((row) => ({ position: row.ref('excluded.position') })),
        );
      // Only the last is deferred, so that statements don't pile up in memory.
      if (batch.length < BATCH_ITEMS) this.database.defer(insert);
      else await insert.execute();
    }
  }

  /** Links that stay are not made anew, which would deadlock with whoever is deleting a target. */
  async replace(entryId: string, links: Links): Promise<void> {
    for (const [field, ids] of links) {
      this.database.defer(
        this.database.query
          .deleteFrom('entry_links')
          .where('entry_id', '=', entryId)
          .where('field', '=', field.name)
          .$if(ids.length > 0, (all) => all.where('target_id', 'not in', ids)),
      );
    }
    await this.add(linkRows(entryId, links));
  }

  /** The types to which a type's entries point through fields of these names, relations or not. */
  targetTypes(type: ContentType, fields: Field[]): Promise<{ field: string; typeName: string }[]> {
    return this.database.query
      .selectFrom('entries as source')
      .innerJoin('entry_links', 'entry_id', 'source.id')
      .innerJoin('entries as target', 'target.id', 'target_id')
      .innerJoin('content_types', 'content_types.id', 'target.type_id')
      .select(['field', 'name as typeName'])
      .distinct()
      .where('source.type_id', '=', type.id)
      .where('source.state', '!=', 'deleted')
      .where('field', 'in', namesOf(fields))
      .execute();
  }

  private from(
    entryIds: string[],
    fields: RelationField[],
  ): SelectQueryBuilder<Tables, 'entry_links', object> {
    return this.database.query
      .selectFrom('entry_links')
      .where('entry_id', 'in', entryIds)
      .where('field', 'in', namesOf(fields));
  }
}

const namesOf = (fields: Field[]): string[] => fields.map(({ name }) => name);

function byEntry(batches: Link[][], fields: RelationField[]): (entryId: string) => Links {
  const targets = new Map<string, string[]>();
  for (const batch of batches) {
    for (const { entry_id, field, target_id } of batch) {
      const key = `${entry_id}/${field}`;
      if (!targets.get(key)?.push(target_id)) targets.set(key, [target_id]);
    }
  }
  return (id) => new Map(fields.map((field) => [field, targets.get(`${id}/${field.name}`) ?? []]));
}
