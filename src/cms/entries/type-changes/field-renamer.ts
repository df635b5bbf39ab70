import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import {
  componentsIn,
  isRelation,
  type ContentType,
} from '../../content-types/content-type.model.js';
import type { Renaming } from '../../content-types/definition/definition-change.js';
import { hasValue } from '../../content-types/values/json.js';
import { mapInstances, type Instance } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { Database } from '../../platform/database/database.js';
import { STATES } from '../entry.model.js';
import { joinMembers, splitMembers, type Members } from '../json/members.js';
import { BATCH_ITEMS } from '../storage/batches.js';
import { entriesPerQuery } from '../storage/link.repository.js';
import { ChangeRefused } from './entry-checker.js';
import { EntryRewrites } from './entry-rewrites.js';
import { StoredObjects, type ObjectColumn } from './stored-objects.js';

const ENTRY_DATA: ObjectColumn = { table: 'entries', key: ['id'], column: 'data' };

const OTHER_VERSIONS = ['data', 'links'].flatMap((column): ObjectColumn[] => [
  { table: 'entry_drafts', key: ['entry_id', 'locale'], column },
  { table: 'entry_revisions', key: ['entry_id', 'version'], column },
]);

/** Marks a link that is on its way to a name which another may be leaving. */
const IN_TRANSIT = '>';

const occupied = (name: string, entryId: string): ChangeRefused =>
  new ChangeRefused(name, "can't take another field's values until its own are erased", entryId);

/** Moves renamed fields' values in entries, deleted ones too, and in links, drafts and revisions. */
@Injectable()
export class FieldRenamer {
  constructor(
    private readonly database: Database,
    private readonly rewrites: EntryRewrites,
    private readonly objects: StoredObjects,
  ) {}

  /** It leaves the indexes to its caller. */
  async rename(type: ContentType, renaming: Renaming): Promise<void> {
    const fields = renaming.renames.map(({ from }) => from);
    const size = entriesPerQuery(fields.filter(isRelation));
    for (const state of STATES) {
      // An editor can't erase what a deleted entry holds, so that is set aside.
      const isLive = state !== 'deleted';
      for await (const slice of this.rewrites.slices(type, fields, size, [state])) {
        const ids = slice.map(({ id }) => id);
        await this.objects.rewrite(ENTRY_DATA, ids, (object, id) => {
          const members = splitMembers(object);
          const taken = [...renaming.displaced].find((name) => hasValue(members.get(name)));
          if (isLive && taken) throw occupied(taken, id);
          return renamed(members, renaming);
        });
        if (isLive) await this.assertNoLinksUnder(renaming.displaced, ids);
        await this.moveLinks('entry_links', renaming, ids);
        await this.moveLinks('entry_suspended_links', renaming, ids);
        for (const place of OTHER_VERSIONS) {
          await this.objects.rewrite(place, ids, (json) => renamed(splitMembers(json), renaming));
        }
      }
    }
  }

  /** Moves members inside components' objects. `type` has the shapes that they were stored by. */
  async renameNested(type: ContentType, renamings: ReadonlyMap<string, Renaming>): Promise<void> {
    const fields = type.fields.filter((field) =>
      componentsIn([field]).some(({ name }) => renamings.has(name)),
    );
    if (fields.length === 0) return;
    const rewrite = (object: string): string | undefined => {
      const members = splitMembers(object);
      for (const field of fields) {
        const json = members.get(field.name);
        if (json === undefined) continue;
        // A revision wraps each value in a list, which is walked like any other.
        const value = mapInstances(field, JSON.parse(json) as Json, (instance, { name }) =>
          withMoved(instance, renamings.get(name)),
        );
        members.set(field.name, JSON.stringify(value));
      }
      const rewritten = joinMembers(members);
      return rewritten === object ? undefined : rewritten;
    };
    const places = [ENTRY_DATA, ...OTHER_VERSIONS.filter(({ column }) => column === 'data')];
    for await (const slice of this.rewrites.slices(type, fields, BATCH_ITEMS, STATES)) {
      const ids = slice.map(({ id }) => id);
      for (const place of places) await this.objects.rewrite(place, ids, rewrite);
    }
  }

  private async assertNoLinksUnder(names: Set<string>, ids: string[]): Promise<void> {
    if (names.size === 0) return;
    const link = await this.database.query
      .selectFrom('entry_links')
      .select(['entry_id', 'field'])
      .where('entry_id', 'in', ids)
      .where('field', 'in', [...names])
      .limit(1)
      .executeTakeFirst();
    if (link) throw occupied(link.field, link.entry_id);
  }

  /** In two steps, since a primary key is checked row by row. */
  private async moveLinks(
    table: 'entry_links' | 'entry_suspended_links',
    { moves }: Renaming,
    ids: string[],
  ): Promise<void> {
    const links = this.database.query.updateTable(table).where('entry_id', 'in', ids);
    const cases = [...moves].map(([from, to]) => sql`when ${from} then ${IN_TRANSIT + to}`);
    const { numUpdatedRows } = await links
      .set({ field: sql`case field ${sql.join(cases, sql` `)} end` })
      .where('field', 'in', [...moves.keys()])
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) return;
    await links
      .set({ field: sql`substr(field, 2)` })
      .where('field', 'like', `${IN_TRANSIT}%`)
      .execute();
  }
}

/** What a displaced member holds is set aside, as the value of a removed field. */
function withMoved(instance: Instance, renaming: Renaming | undefined): Instance {
  const moved = Object.entries(instance).map(([name, value]): [string, Json] => [
    renaming?.moves.get(name) ?? name,
    value,
  ]);
  return Object.fromEntries(moved);
}

/** Each member keeps its place. Undefined if none moves. */
function renamed(members: Members, { moves, displaced }: Renaming): string | undefined {
  if (![...members.keys()].some((name) => moves.has(name))) return undefined;
  const kept = [...members].filter(([name, value]) => hasValue(value) || !displaced.has(name));
  return joinMembers(new Map(kept.map(([name, value]) => [moves.get(name) ?? name, value])));
}
