import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'kysely';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import type { Tables } from '../../platform/database/tables.js';
import type { Links } from '../entry.model.js';
import { inBatches } from './batches.js';
import type { LinkRow } from './entry.tables.js';

/** Entry ids, or a subquery that gives them. */
export type EntryIds = string[] | SelectQueryBuilder<Tables, never, { id: string }>;

export function linkRows(entryId: string, links: Links): LinkRow[] {
  return [...links].flatMap(([{ name }, ids]) =>
    ids.map((id, position) => ({ entry_id: entryId, field: name, target_id: id, position })),
  );
}

/** Both kinds of relation. A link never outlives its target, even one that is deleted softly. */
@Injectable()
export class LinkRepository {
  constructor(private readonly database: Database) {}

  /** What these fields of each entry point to, by entry id. */
  async of(entryIds: EntryIds, fields: RelationField[]): Promise<(entryId: string) => Links> {
    const targets = new Map<string, string[]>();
    for (const { entry_id, field, target_id } of await this.rows(entryIds, fields)) {
      const key = `${entry_id}/${field}`;
      if (!targets.get(key)?.push(target_id)) targets.set(key, [target_id]);
    }
    return (id) =>
      new Map(fields.map((field) => [field, targets.get(`${id}/${field.name}`) ?? []]));
  }

  async add(rows: LinkRow[]): Promise<void> {
    for (const batch of inBatches(rows)) {
      await this.database.query
        .insertInto('entry_links')
        .values(batch)
        .onConflict((conflict) =>
          conflict
            .columns(['entry_id', 'field', 'target_id'])
            .doUpdateSet((row) => ({ position: row.ref('excluded.position') })),
        )
        .execute();
    }
  }

  /** Links that stay are not made anew, which would deadlock with whoever is deleting a target. */
  async replace(entryId: string, links: Links): Promise<void> {
    for (const [field, ids] of links) {
      await this.database.query
        .deleteFrom('entry_links')
        .where('entry_id', '=', entryId)
        .where('field', '=', field.name)
        .$if(ids.length > 0, (all) => all.where('target_id', 'not in', ids))
        .execute();
    }
    await this.add(linkRows(entryId, links));
  }

  /** The fields, of any type, through which entries point to these. */
  fieldsPointingTo(targetIds: string[]): Promise<{ typeName: string; field: string }[]> {
    return this.database.query
      .selectFrom('entry_links')
      .innerJoin('entries', 'entries.id', 'entry_id')
      .innerJoin('content_types', 'content_types.id', 'type_id')
      .select(['name as typeName', 'field'])
      .distinct()
      .where('target_id', 'in', targetIds)
      .orderBy('name')
      .execute();
  }

  /** Locks the entries that point to these through one field, and gives their ids. */
  async lockSources(type: ContentType, field: string, targetIds: string[]): Promise<string[]> {
    const rows = await this.database.query
      .selectFrom('entries')
      .innerJoin('entry_links', 'entry_id', 'entries.id')
      .select(['id', 'type_id', 'state'])
      .where('target_id', 'in', targetIds)
      .where('field', '=', field)
      .orderBy('id')
      .forUpdate()
      .execute();
    const live = rows.filter((row) => row.type_id === type.id && row.state !== 'deleted');
    return [...new Set(live.map(({ id }) => id))];
  }

  async removeTo(targetIds: string[]): Promise<void> {
    await this.database.query
      .deleteFrom('entry_links')
      .where('target_id', 'in', targetIds)
      .execute();
  }

  /** The names of the types to which a type's entries point through a field, defined or not. */
  async targetTypes(type: ContentType, field: string): Promise<string[]> {
    const rows = await this.database.query
      .selectFrom('entries as source')
      .innerJoin('entry_links', 'entry_id', 'source.id')
      .innerJoin('entries as target', 'target.id', 'target_id')
      .innerJoin('content_types', 'content_types.id', 'target.type_id')
      .select('name')
      .distinct()
      .where('source.type_id', '=', type.id)
      .where('source.state', '!=', 'deleted')
      .where('field', '=', field)
      .execute();
    return rows.map(({ name }) => name);
  }

  private async rows(entryIds: EntryIds, fields: RelationField[]): Promise<LinkRow[]> {
    if (fields.length === 0 || (Array.isArray(entryIds) && entryIds.length === 0)) return [];
    return this.database.query
      .selectFrom('entry_links')
      .selectAll()
      .where('entry_id', 'in', entryIds)
      .where(
        'field',
        'in',
        fields.map(({ name }) => name),
      )
      .orderBy('position')
      .execute();
  }
}
