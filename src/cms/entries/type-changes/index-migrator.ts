import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { componentsIn, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { isLocalized, viewsOf } from '../../content-types/locales/localized-types.js';
import { Database } from '../../platform/database/database.js';
import { Yielder } from '../../platform/yielder.js';
import { EntryIndex } from '../indexing/entry-index.js';
import { IndexRows, MAX_TERM_BYTES } from '../indexing/index-rows.js';
import {
  MARKS,
  fieldKeyOf,
  hasOrderIndex,
  orderedFieldsOf,
  searchTitleOf,
  NO_VALUE_PLACE,
} from '../indexing/layout.js';
import { splitMembers } from '../json/members.js';
import { DIALECTS, hasTerms } from '../search/dialect.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { EntryRewrites } from './entry-rewrites.js';

/** With more, searching each entry for every word costs more than indexing it anew. */
const MAX_WORDS_TO_SEARCH = 16;
/** Terms of this length are within their limit, with their scopes and with those few words more. */
const SAFE_TERMS_LENGTH = MAX_TERM_BYTES / 4;

/** Keeps the search and sort index in line with a type's change. Its writers must be locked out. */
@Injectable()
export class IndexMigrator {
  constructor(
    private readonly database: Database,
    private readonly entries: EntryRepository,
    private readonly rewrites: EntryRewrites,
    private readonly index: EntryIndex,
  ) {}

  /**
   * Indexes the entries, as they are, by the new definition. `moved` names members whose values
   * were moved, which the definitions may not show.
   */
  async migrate(before: ContentType, type: ContentType, moved: string[]): Promise<void> {
    const changed = [...new Set([...changedNames(before, type), ...moved])];
    if (isLocalized(before) || isLocalized(type)) {
      if (changed.length > 0 || viewTraitsOf(before) !== viewTraitsOf(type))
        await this.rebuild(before, type);
      return;
    }
    if (changed.length === 0) return;
    const { query } = this.database;
    for (const field of orderedOnlyIn(before, type, moved)) {
      const key = fieldKeyOf(before, field);
      await query.deleteFrom('entry_order').where('field_key', '=', key).execute();
    }
    for await (const entries of this.rewrites.holders(type, changed)) {
      await this.index.put(type, entries, changed);
    }
    // Entries that have no value need a place too.
    for (const field of orderedOnlyIn(type, before, moved)) {
      await sql`
        insert into entry_order (entry_id, field_key, ascending, descending)
        select id, ${fieldKeyOf(type, field)}, ${NO_VALUE_PLACE}, ${NO_VALUE_PLACE}
        from entries where type_id = ${type.id} on conflict do nothing`.execute(query);
    }
  }

  /**
   * Call it once these entries have gained the members of `object`. It extends their index rows in
   * SQL where it can: indexing them anew would keep writers out two to three times as long.
   */
  async append(type: ContentType, ids: string[], object: string): Promise<void> {
    if (isLocalized(type)) {
      for await (const entries of this.entries.inBatches(ids)) await this.index.put(type, entries);
      return;
    }
    const names = [...splitMembers(object).keys()];
    const rows = new IndexRows(type, new Yielder(), names);
    const { index, order } = await rows.of({ id: '', data: object });

    const toRead = new Set(index.segmenter ? ids : await this.needingRecount(ids, index.terms));
    if (toRead.size > 0) {
      for await (const entries of this.entries.inBatches([...toRead])) {
        await this.index.put(type, entries, names);
      }
    }
    const others = ids.filter((id) => !toRead.has(id));
    if (others.length === 0) return;

    const { query, engine } = this.database;
    const sort_keys =
      engine === 'sqlite'
        ? sql<string>`json_patch(sort_keys, ${index.sort_keys})`
        : sql<string>`sort_keys || ${index.sort_keys}::jsonb`;
    const terms = index.terms ? sql<string>`terms || ${index.terms}` : undefined;
    await query
      .updateTable('entry_index')
      .set({ sort_keys, terms })
      .where('entry_id', 'in', others)
      .execute();
    for (const { field_key, ascending, descending } of order) {
      await query
        .updateTable('entry_order')
        .set({ ascending, descending })
        .where('entry_id', 'in', others)
        .where('field_key', '=', field_key)
        .execute();
    }
  }

  /** Any field may fall back on another locale's value, so every entry is indexed again. */
  private async rebuild(before: ContentType, type: ContentType): Promise<void> {
    const keysOf = (each: ContentType): string[] =>
      [each, ...viewsOf(each)].flatMap(orderedFieldsOf).map((field) => fieldKeyOf(each, field));
    const kept = new Set(keysOf(type));
    for (const key of keysOf(before).filter((each) => !kept.has(each))) {
      await this.database.query.deleteFrom('entry_order').where('field_key', '=', key).execute();
    }
    for (let after: string | undefined = ''; after !== undefined;) {
      ({ lastId: after } = await this.index.step(type, after));
    }
  }

  /** The entries to which `terms` can't simply be added: their terms don't say how often a word occurs. */
  private async needingRecount(ids: string[], terms: string): Promise<string[]> {
    const words = new Set(terms.match(/(?<= .)[^ ]+/g));
    if (words.size === 0) return [];
    if (words.size > MAX_WORDS_TO_SEARCH) return ids;
    const { query, engine } = this.database;
    const held = [...words].flatMap((word) => [MARKS.anywhere + word, MARKS.private + word]);
    const holdsAny = hasTerms(DIALECTS[engine], [{ terms: held, isPrefix: false }]);
    const rows = await query
      .selectFrom('entry_index')
      .select('entry_id')
      .where('entry_id', 'in', ids)
      .where(sql<boolean>`(octet_length(terms) > ${SAFE_TERMS_LENGTH} or ${holdsAny})`)
      .execute();
    return rows.map(({ entry_id }) => entry_id);
  }
}

/** The fields that `type` has places for, unless `other` has the same ones. */
function orderedOnlyIn(type: ContentType, other: ContentType, moved: string[]): Field[] {
  const others = new Set(other.fields.filter(hasOrderIndex).map(({ name }) => name));
  return type.fields
    .filter(hasOrderIndex)
    .filter(({ name }) => !others.has(name) || moved.includes(name));
}

/** All that decides which values an entry shows in each locale. */
function viewTraitsOf(type: ContentType): string {
  const localized = type.fields.filter((field) => field.localized).map(({ name }) => name);
  return JSON.stringify([localized, viewsOf(type).map(({ view }) => view)]);
}

/** The members that are indexed in another way. */
function changedNames(before: ContentType, type: ContentType): string[] {
  const [old, now] = [traitsByName(before), traitsByName(type)];
  const names = new Set([...old.keys(), ...now.keys()]);
  return [...names].filter((name) => old.get(name) !== now.get(name));
}

const traitsOf = (field: Field): unknown[] => [
  field.name,
  field.field_type,
  field.indexed,
  !field.private,
  'multiple' in field,
];

function traitsByName(type: ContentType): Map<string, string> {
  const title = searchTitleOf(type);
  return new Map(
    type.fields.filter(isValueField).map((field) => {
      const inner = componentsIn([field]).map(({ name, fields }) => [name, fields.map(traitsOf)]);
      return [field.name, JSON.stringify([traitsOf(field), field === title, inner])];
    }),
  );
}
