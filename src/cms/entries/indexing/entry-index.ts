import { Injectable } from '@nestjs/common';
import { sql, type Compilable, type CompiledQuery } from 'kysely';
import type { ContentType } from '../../content-types/content-type.model.js';
import { isLocalized, sourceOf } from '../../content-types/locales/localized-types.js';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import { Yielder } from '../../platform/yielder.js';
import { STATES } from '../entry.model.js';
import type { Translations } from '../locales/translation.model.js';
import { BATCH_ITEMS, inBatches, type Sized } from '../storage/batches.js';
import { IndexRows, type StoredEntry } from './index-rows.js';
import type { IndexRow, OrderRow } from './layout.js';

/** Keeps a step short, since a type's writers wait for it. A batch holds about a megabyte. */
const BATCHES_A_STEP = 2;

/** How far one step through a type's entries came. */
export interface Step {
  count: number;
  /** Undefined if there were no more. */
  lastId?: string;
}

/**
 * Keeps what entries are searched and sorted by. It holds entries of every state, and loses one
 * only with its row, so publishing, deleting and undeleting need no call. Publishing or hiding a
 * translation does, since it changes what the entry says in some locales.
 */
@Injectable()
export class EntryIndex {
  private readonly upsertOne: (row: IndexRow) => CompiledQuery;

  constructor(private readonly database: Database) {
    this.upsertOne = precompile(({ entry_id, scope, sort_keys, terms, segmenter }: IndexRow) =>
      this.upsert([{ entry_id, scope, sort_keys, terms, segmenter }]),
    );
  }

  /**
   * Call it after writing entries' data, with all of it. It costs no round trip. With `changed`,
   * their places by other fields are left as they are.
   */
  async put(type: ContentType, entries: readonly StoredEntry[], changed?: string[]): Promise<void> {
    const rowsOf = new IndexRows(sourceOf(type), new Yielder(), changed);
    const index: IndexRow[] = [];
    const order: OrderRow[] = [];
    for (const entry of isLocalized(type) ? await this.withTranslations(entries) : entries) {
      const rows = await rowsOf.of(entry);
      index.push(rows.index);
      order.push(...rows.order);
      if (order.length >= BATCH_ITEMS) await this.upsertOrder(order.splice(0)).execute();
    }
    for (const rows of inBatches(index, (row) => row.terms.length + row.sort_keys.length)) {
      const [row, another] = rows;
      this.database.defer(row && !another ? this.upsertOne(row) : this.upsert(rows));
    }
    if (order.length > 0) this.database.defer(this.upsertOrder(order));
  }

  /** Indexes the next entries of a type, whose writers must be locked out. */
  async step(type: ContentType, afterId: string): Promise<Step> {
    const entries = this.database.query.selectFrom('entries').select(['id', 'data']);
    const step: Step = { count: 0 };
    let batches = 0;
    for (const batch of inBatches(await this.slice(type, afterId), ({ bytes }) => bytes)) {
      const ids = batch.map(({ id }) => id);
      await this.put(type, await entries.where('id', 'in', ids).execute());
      step.count += ids.length;
      step.lastId = ids.at(-1);
      if (++batches === BATCHES_A_STEP) break;
    }
    return step;
  }

  /** An `Entry` says which translations it has. For a bare id and data, the stored row does. */
  private async withTranslations(entries: readonly StoredEntry[]): Promise<StoredEntry[]> {
    const stored = new Map<string, string | null>();
    const select = this.database.query.selectFrom('entries').select(['id', 'translations']);
    for (const some of inBatches(entries.filter((entry) => !('status' in entry)))) {
      const ids = some.map(({ id }) => id);
      for (const row of await select.where('id', 'in', ids).execute()) {
        stored.set(row.id, row.translations);
      }
    }
    return entries.map((entry) => {
      const json = stored.get(entry.id);
      return json ? { ...entry, translations: JSON.parse(json) as Translations } : entry;
    });
  }

  /** By id across the states, so that an entry which changes state between two steps isn't missed. */
  private async slice(type: ContentType, afterId: string): Promise<Sized[]> {
    const first = sql`order by id limit ${sql.lit(BATCH_ITEMS)}`;
    const ofEachState = STATES.map(
      (state) => sql`select * from (
        select id, octet_length(data) as bytes from entries
        where type_id = ${type.id} and state = ${state} and id > ${afterId} ${first}) as slice`,
    );
    const select = sql<Sized>`${sql.join(ofEachState, sql` union all `)} ${first}`;
    return (await select.execute(this.database.query)).rows;
  }

  private upsert(rows: IndexRow[]): Compilable {
    return this.database.query
      .insertInto('entry_index')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .column('entry_id')
          .doUpdateSet({
            sort_keys: sql`excluded.sort_keys`,
            terms: sql`excluded.terms`,
            segmenter: sql`excluded.segmenter`,
          })
          .where(
            sql<boolean>`entry_index.terms <> excluded.terms
              or entry_index.sort_keys <> excluded.sort_keys
              or entry_index.segmenter <> excluded.segmenter`,
          ),
      );
  }

  private upsertOrder(rows: OrderRow[]): Compilable & { execute(): Promise<unknown> } {
    return this.database.query
      .insertInto('entry_order')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .columns(['entry_id', 'field_key'])
          .doUpdateSet({ ascending: sql`excluded.ascending`, descending: sql`excluded.descending` })
          .whereRef('entry_order.ascending', '<>', 'excluded.ascending'),
      );
  }
}
