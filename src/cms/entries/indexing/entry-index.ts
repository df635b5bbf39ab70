import { Injectable } from '@nestjs/common';
import { sql, type Compilable, type CompiledQuery } from 'kysely';
import { isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import { Yielder } from '../../platform/yielder.js';
import { STATUSES } from '../entry.model.js';
import { BATCH_ITEMS, inBatches } from '../storage/batches.js';
import { bytesIfAnyOf } from '../storage/entry.tables.js';
import type { Sized } from '../storage/page-size.js';
import { IndexRows, type StoredEntry } from './index-rows.js';
import type { IndexRow, OrderRow } from './index.tables.js';
import { fieldKeyOf, hasOrderIndex, searchTitleOf } from './layout.js';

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
 * only with its row, so publishing, deleting and undeleting need no call.
 */
@Injectable()
export class EntryIndex {
  private readonly upsertOne: (row: IndexRow) => CompiledQuery;

  constructor(private readonly database: Database) {
    this.upsertOne = precompile(({ entry_id, scope, sort_keys, terms }: IndexRow) =>
      this.upsert([{ entry_id, scope, sort_keys, terms }]),
    );
  }

  /** Call it after writing entries' data, with all of it. It costs no round trip. */
  async put(type: ContentType, entries: readonly StoredEntry[]): Promise<void> {
    const rowsOf = new IndexRows(type, new Yielder());
    const index: IndexRow[] = [];
    const order: OrderRow[] = [];
    for (const entry of entries) {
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

  /**
   * Call it at the end of a type's change, once its entries' data is as the new type needs it.
   * `moved` names members whose values were moved, which the definitions may not show.
   */
  async adapt(before: ContentType, type: ContentType, moved: string[] = []): Promise<void> {
    const unordered = orderedOnlyIn(before, type).map((field) => fieldKeyOf(before, field));
    if (unordered.length > 0) {
      const { query } = this.database;
      await query.deleteFrom('entry_order').where('field_key', 'in', unordered).execute();
    }
    const changed = [...new Set([...changedNames(before, type), ...moved])];
    if (changed.length === 0) return;
    const needsEveryEntry =
      orderedOnlyIn(type, before).length > 0 ||
      type.fields.some((field) => hasOrderIndex(field) && moved.includes(field.name));
    let afterId: string | undefined = '';
    while (afterId !== undefined) {
      afterId = (await this.step(type, afterId, needsEveryEntry ? undefined : changed)).lastId;
    }
  }

  /**
   * Indexes the next entries of a type, whose writers must be locked out. With `names`, it passes
   * over those that have none of these members.
   */
  async step(type: ContentType, afterId: string, names?: string[]): Promise<Step> {
    const entries = this.database.query.selectFrom('entries').select(['id', 'data']);
    const slice = await this.slice(type, afterId, names);
    const step: Step = { count: 0 };
    let batches = 0;
    for (const batch of inBatches(slice, ({ bytes }) => bytes)) {
      const ids = batch.filter(({ bytes }) => bytes > 0).map(({ id }) => id);
      if (ids.length > 0) await this.put(type, await entries.where('id', 'in', ids).execute());
      step.count += batch.length;
      step.lastId = batch.at(-1)?.id;
      if (++batches === BATCHES_A_STEP) break;
    }
    return step;
  }

  /** By id across the states, so that an entry which changes state between two steps isn't missed. */
  private async slice(type: ContentType, afterId: string, names?: string[]): Promise<Sized[]> {
    const { query, engine } = this.database;
    const first = sql`order by id limit ${sql.lit(BATCH_ITEMS)}`;
    const ofEachState = [...STATUSES, 'deleted'].map(
      (state) => sql`select * from (
        select id, ${bytesIfAnyOf(engine, names)} as bytes from entries
        where type_id = ${type.id} and state = ${state} and id > ${afterId} ${first}) as slice`,
    );
    const select = sql<Sized>`${sql.join(ofEachState, sql` union all `)} ${first}`;
    return (await select.execute(query)).rows;
  }

  private upsert(rows: IndexRow[]): Compilable {
    return this.database.query
      .insertInto('entry_index')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .column('entry_id')
          .doUpdateSet({ sort_keys: sql`excluded.sort_keys`, terms: sql`excluded.terms` })
          .where(
            sql<boolean>`entry_index.terms <> excluded.terms
              or entry_index.sort_keys <> excluded.sort_keys`,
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

function orderedOnlyIn(type: ContentType, other: ContentType): Field[] {
  const others = new Set(other.fields.filter(hasOrderIndex).map(({ name }) => name));
  return type.fields.filter((field) => hasOrderIndex(field) && !others.has(field.name));
}

/** The members that are indexed in another way, or that entries may have gained as a default. */
function changedNames(before: ContentType, type: ContentType): string[] {
  const [old, now] = [traitsByName(before), traitsByName(type)];
  const names = new Set([...old.keys(), ...now.keys()]);
  return [...names].filter((name) => old.get(name) !== now.get(name));
}

function traitsByName(type: ContentType): Map<string, string> {
  const title = searchTitleOf(type);
  return new Map(
    type.fields.filter(isValueField).map((field) => {
      const { name, field_type, indexed, required } = field;
      return [name, [field_type, indexed, required, !field.private, field === title].join()];
    }),
  );
}
