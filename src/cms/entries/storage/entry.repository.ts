import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import type { Compilable, CompiledQuery, Selectable, SelectQueryBuilder, Updateable } from 'kysely';
import {
  ContentTypeRepository,
  type TypeStamp,
} from '../../content-types/catalog/content-type.repository.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import { now, type Tables } from '../../platform/database/tables.js';
import { includes, type Visibility } from '../entry-access.js';
import { STATUSES, type Entry, type State } from '../entry.model.js';
import { asStored, encodeTranslations, firstDue } from '../locales/translation.model.js';
import { inBatches } from './batches.js';
import { isVisible, toEntry } from './entry.tables.js';

type EntrySelect = SelectQueryBuilder<Tables, 'entries', object>;
type NewRow = Pick<Entry, 'id' | 'status' | 'createdBy' | 'createdAt' | 'data'> & {
  translations: string | null;
};

export interface LockedRow {
  entry: Entry;
  isDeleted: boolean;
  deletionId: string | null;
}

export interface Standing extends Pick<Entry, 'id' | 'createdBy'> {
  status: State;
  publishAt: string | null;
}

@Injectable()
export class EntryRepository {
  // These two take longer to build than to run.
  private readonly byId: (values: { id: string }) => CompiledQuery<Selectable<Tables['entries']>>;
  private readonly insertOne: (values: NewRow & TypeStamp) => CompiledQuery;

  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
  ) {
    const { query } = database;
    this.byId = precompile(({ id }) =>
      query.selectFrom('entries').selectAll().where('id', '=', id),
    );
    this.insertOne = precompile((values: NewRow & TypeStamp) => this.insertion(values, [values]));
  }

  async find(type: ContentType, id: string, visible: Visibility): Promise<Entry | undefined> {
    const [row] = (await this.database.lookUp(this.byId({ id }))).rows;
    if (row?.type_id !== type.id) return undefined;
    return includes(visible, { status: row.state, createdBy: row.created_by })
      ? toEntry(row)
      : undefined;
  }

  /** Entries that are known to be there, in batches that are bounded by their bytes. */
  async *inBatches(ids: string[]): AsyncGenerator<Entry[]> {
    const all = this.database.query.selectFrom('entries').orderBy('id');
    const sizes = all.select(['id', sql<number>`octet_length(data)`.as('bytes')]);
    const sized =
      ids.length > 1
        ? await sizes.where('id', 'in', ids).execute()
        : ids.map((id) => ({ id, bytes: 0 }));
    for (const batch of inBatches(sized, ({ bytes }) => bytes)) {
      const some = batch.map(({ id }) => id);
      yield (await all.selectAll().where('id', 'in', some).execute()).map(toEntry);
    }
  }

  /** The first characters of one text field of these entries, by id. */
  async startsOf(
    ids: string[],
    field: string,
    length: number,
  ): Promise<Map<string, string | null>> {
    const { query, engine } = this.database;
    const text =
      engine === 'sqlite' ? sql`data ->> ${`$.${field}`}` : sql`data::json ->> ${field}::text`;
    const rows = await query
      .selectFrom('entries')
      .select(['id', sql<string | null>`substr(${text}, 1, ${sql.lit(length)})`.as('start')])
      .where('id', 'in', ids)
      .execute();
    return new Map(rows.map(({ id, start }) => [id, start]));
  }

  /** Makes other writers of this entry wait, but not those who only point to it. */
  lockForUpdate(type: ContentType, id: string): Promise<Entry | undefined> {
    return first(this.of(type, STATUSES).where('id', '=', id).forNoKeyUpdate());
  }

  /** The same for an entry that may be in the bin. */
  async lockInAnyState(type: ContentType, id: string): Promise<LockedRow | undefined> {
    const select = this.database.query.selectFrom('entries').selectAll().where('id', '=', id);
    const row = await select.where('type_id', '=', type.id).forNoKeyUpdate().executeTakeFirst();
    const isDeleted = row?.state === 'deleted';
    return row && { entry: toEntry(row), isDeleted, deletionId: row.deletion_id };
  }

  /** Locks as {@link lockForUpdate} does, in the order of the ids. */
  async lockInOrder(types: ContentType[], ids: string[]): Promise<void> {
    const typeIds = [...new Set(types.map(({ id }) => id))];
    const select = this.database.query.selectFrom('entries').select('id').where('id', 'in', ids);
    await select.where('type_id', 'in', typeIds).orderBy('id').forNoKeyUpdate().execute();
  }

  /** Makes all others wait. Undefined if there is no such entry. */
  lockForDelete(
    type: ContentType,
    id: string,
  ): Promise<(Pick<Entry, 'version' | 'createdBy'> & { status: State }) | undefined> {
    return this.of(type, STATUSES)
      .select(['version', 'state as status', 'created_by as createdBy'])
      .where('id', '=', id)
      .forUpdate()
      .executeTakeFirst();
  }

  /** Which of these ids name entries of a type. They can't be deleted until the transaction ends. */
  async holdExisting(
    tenantId: string,
    typeName: string,
    ids: string[],
    visible: Visibility = { states: STATUSES },
  ): Promise<Set<string>> {
    const typeId = this.database.query
      .selectFrom('content_types')
      .select('content_types.id')
      .where('tenant_id', '=', tenantId)
      .where('name', '=', typeName);
    const existing = new Set<string>();
    for (const batch of inBatches([...new Set(ids)].sort())) {
      const rows = await this.database.query
        .selectFrom('entries')
        .select([
          'id',
          'state as status',
          'created_by as createdBy',
          (row) => row('type_id', '=', typeId).as('fits'),
        ])
        .where('id', 'in', batch)
        .forKeyShare()
        .execute();
      for (const row of rows) if (row.fits && includes(visible, row)) existing.add(row.id);
    }
    return existing;
  }

  /** What the access rules need to know of these entries. */
  standingOf(ids: string[]): Promise<Standing[]> {
    return this.database.query
      .selectFrom('entries')
      .select(['id', 'state as status', 'created_by as createdBy', 'publish_at as publishAt'])
      .where('id', 'in', ids)
      .execute();
  }

  async count(type: ContentType, visible: Visibility): Promise<number> {
    const select = this.database.query
      .selectFrom('entries')
      .where('type_id', '=', type.id)
      .where(isVisible(visible))
      .select((row) => row.fn.countAll<number>().as('total'));
    const { total } = await this.database.scan(() => select.executeTakeFirstOrThrow());
    return total;
  }

  async exist(type: ContentType, states: readonly State[]): Promise<boolean> {
    return (await this.of(type, states).select('id').limit(1).execute()).length > 0;
  }

  /** Tells none from one from several, outside the bin. */
  async firstTwoIds(type: ContentType): Promise<string[]> {
    return (await this.of(type, STATUSES).select('id').limit(2).execute()).map(({ id }) => id);
  }

  /** The same, once others who add an entry to this `single` type have finished. Later ones wait. */
  async lockSingle(type: ContentType): Promise<string[]> {
    await this.database.lock(`single/${type.id}`);
    return this.firstTwoIds(type);
  }

  async anyPending(type: ContentType): Promise<boolean> {
    const pending = this.of(type, STATUSES).where((row) =>
      row('has_draft', '=', 1).or('publish_at', 'is not', null),
    );
    return (await pending.select('id').limit(1).execute()).length > 0;
  }

  /** Holds the type and inserts, in one statement. False, and nothing written, if it has changed. */
  async insertIfUnchanged(type: ContentType, entries: Entry[]): Promise<boolean> {
    const { tenantId, name, stamp } = type;
    const rows = entries.map((entry) => {
      const { id, status, createdBy, createdAt, data } = entry;
      const translations = translationsOf(entry);
      return { id, status, createdBy, createdAt, data, translations, tenantId, name, stamp };
    });
    const [only] = rows;
    const insertion =
      only && entries.length === 1 ? this.insertOne(only) : this.insertion(type, rows).compile();
    return Number((await this.database.execute(insertion)).numAffectedRows) > 0;
  }

  update(entry: Entry): void {
    const { id, status, version, data, publishedAt, updatedAt } = asStored(entry);
    const times = { published_at: publishedAt, updated_at: updatedAt };
    const row = { state: status, version, data, ...times, ...toColumns(entry) };
    this.database.defer(this.database.query.updateTable('entries').set(row).where('id', '=', id));
  }

  /** Stores the version and what is pending, and leaves what readers see as it is. */
  updatePending(entry: Entry): void {
    const { id, version } = entry;
    const update = this.database.query.updateTable('entries').where('id', '=', id);
    this.database.defer(update.set({ version, ...toColumns(entry) }));
  }

  /** Notes a change that is not in the entries' own rows. */
  async touch(ids: string[]): Promise<void> {
    const update = this.database.query.updateTable('entries').where('id', 'in', ids);
    await update.set({ version: sql`version + 1`, updated_at: now() }).execute();
  }

  private insertion(type: TypeStamp, entries: readonly NewRow[]): Compilable {
    const rows = entries.map(
      ({ id, status, createdAt, data, createdBy, translations }) =>
        sql`(${id}, ${status}, ${createdAt}, ${data}, ${createdBy}, ${translations})`,
    );
    const insertion = sql`
      insert into entries (id, type_id, state, created_at, updated_at, data, created_by,
        translations, published_at)
      select column1, held.id, column2, column3, column3, column4, column5, column6,
        case when column2 = 'published' then column3 end
      from ${this.types.holdIfUnchanged(type)} as held, (values ${sql.join(rows)}) as given`;
    return { compile: () => insertion.compile(this.database.query) };
  }

  private of(type: ContentType, states: readonly State[]): EntrySelect {
    return this.database.query
      .selectFrom('entries')
      .where('type_id', '=', type.id)
      .where('state', 'in', states);
  }
}

const translationsOf = ({ translations }: Entry): string | null =>
  translations ? encodeTranslations(translations) : null;

function toColumns(entry: Entry): Updateable<Tables['entries']> {
  const stored = asStored(entry);
  const { hasDraft, schedule, publishError } = stored.pending;
  return {
    ...(stored.translations && {
      translations: translationsOf(stored),
      translation_due_at: firstDue(stored.translations),
    }),
    has_draft: hasDraft ? 1 : 0,
    publish_at: schedule?.publishAt ?? null,
    scheduled_by: schedule?.userId ?? null,
    publish_error: publishError ?? null,
  };
}

async function first(select: EntrySelect): Promise<Entry | undefined> {
  const row = await select.selectAll().executeTakeFirst();
  return row && toEntry(row);
}
