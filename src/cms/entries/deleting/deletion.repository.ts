import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import type { ContentType } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { BATCH_ITEMS, inGroupsOf } from '../storage/batches.js';
import type { LinkRow } from '../storage/entry.tables.js';
import { namesNested } from '../storage/value-index.js';

/** The entries of one type at one end of the links in one field. */
export interface Linked {
  typeName: string;
  field: string;
  ids: string[];
  /** They name the target inside a component, and have no link to it. */
  isNested?: boolean;
}

export interface SuspendedLink extends LinkRow {
  isLive: boolean;
  /** How many links the entry has in this field at present. */
  siblings: number;
}

/** Keeps an `or` of ranges within the depth that SQLite allows an expression. */
const RANGES_PER_QUERY = 200;

const LIVE = sql<boolean>`state != 'deleted'`;
const IN_BIN = sql<boolean>`state = 'deleted'`;

const inDeletion = (id: string | null): RawBuilder<boolean> =>
  sql`${IN_BIN} and coalesce(deletion_id, '') = ${id ?? ''}`;

const stateOf = (column: 'entry_id' | 'target_id'): RawBuilder<string> =>
  sql`(select state from entries where id = ${sql.ref(column)})`;

/**
 * The bin, and links as their targets see them. A live entry never links to one in the bin: such a
 * link waits in `entry_suspended_links`, so no read has to filter it out.
 */
@Injectable()
export class DeletionRepository {
  constructor(private readonly database: Database) {}

  async anyPointTo(targetId: string): Promise<boolean> {
    const { query } = this.database;
    const links = query
      .selectFrom('entry_links')
      .select('entry_id')
      .where('target_id', '=', targetId);
    const nested = query.selectFrom('entry_values').select('entry_id').where(namesNested(targetId));
    return (await links.unionAll(nested).limit(1).execute()).length > 0;
  }

  /** The live entries that name one of these inside a component. */
  async nestedSources(targetIds: string[]): Promise<Linked[]> {
    const found: Linked[] = [];
    for (const ids of inGroupsOf(RANGES_PER_QUERY, targetIds)) {
      const test = sql<boolean>`(${sql.join(ids.map(namesNested), sql` or `)})`;
      found.push(...(await this.grouped('entry_values', 'entry_id', test, LIVE)));
    }
    return found.map((sources) => ({ ...sources, isNested: true }));
  }

  liveSources(targetIds: string[]): Promise<Linked[]> {
    return this.linked('entry_links', 'entry_id', targetIds, LIVE);
  }

  /** With a `deletionId`, only the sources that this delete took. */
  binnedSources(targetIds: string[], deletionId?: string): Promise<Linked[]> {
    const test = deletionId ? inDeletion(deletionId) : IN_BIN;
    return this.linked('entry_links', 'entry_id', targetIds, test);
  }

  binnedTargets(entryIds: string[], deletionId: string | null): Promise<Linked[]> {
    return this.linked('entry_links', 'target_id', entryIds, inDeletion(deletionId));
  }

  suspendedSources(targetIds: string[]): Promise<Linked[]> {
    return this.linked('entry_suspended_links', 'entry_id', targetIds, sql`true`);
  }

  /** One batch of the ids in a type's bin. */
  async firstInBin(type: ContentType): Promise<string[]> {
    const all = this.database.query.selectFrom('entries').where('type_id', '=', type.id);
    const rows = await all.select('id').where(IN_BIN).limit(BATCH_ITEMS).execute();
    return rows.map(({ id }) => id);
  }

  /** The entries keep their drafts, but not their schedules. */
  async moveToBin(ids: string[], deletionId: string): Promise<void> {
    await this.database.query
      .updateTable('entries')
      .set({ state: 'deleted', deleted_from: sql`state`, deletion_id: deletionId })
      .set({ translation_due_at: null })
      .set({ publish_at: null, scheduled_by: null, version: sql`version + 1`, updated_at: now() })
      .where('id', 'in', ids)
      .execute();
  }

  /** Makes the entries live again, and gives the ids of those that were drafts. */
  async takeFromBin(type: ContentType, ids: string[]): Promise<string[]> {
    const rows = await this.database.query
      .updateTable('entries')
      .set({ state: type.with_draft_publish ? sql`coalesce(deleted_from, 'draft')` : 'published' })
      .where('id', 'in', ids)
      .returning(['id', 'deleted_from'])
      .execute();
    return rows.filter((row) => row.deleted_from === 'draft').map(({ id }) => id);
  }

  /** Foreign keys take the entries' links, revisions, drafts and index rows with them. */
  async erase(ids: string[]): Promise<void> {
    await this.database.query.deleteFrom('entries').where('id', 'in', ids).execute();
  }

  /** Suspends the links from live entries to the bin that have one of `ids` at this end. */
  async suspendLinks(end: 'entry_id' | 'target_id', ids: string[]): Promise<void> {
    const { query } = this.database;
    const columns = ['entry_id', 'field', 'target_id', 'position'] as const;
    const dangling = sql<boolean>`${sql.ref(end)} in (${sql.join(ids)})
      and ${stateOf('entry_id')} != 'deleted' and ${stateOf('target_id')} = 'deleted'`;
    await query
      .insertInto('entry_suspended_links')
      .columns(columns)
      .expression(query.selectFrom('entry_links').select(columns).where(dangling))
      .execute();
    await query.deleteFrom('entry_links').where(dangling).execute();
  }

  /** Removes and gives the suspended links in one field of these entries to these targets. */
  async takeSuspended(
    entryIds: string[],
    field: string,
    targetIds: string[],
  ): Promise<SuspendedLink[]> {
    const siblings = sql<number>`(select cast(count(*) as integer) from entry_links as live
      where live.entry_id = entry_suspended_links.entry_id and live.field = ${field})`;
    const rows = await this.database.query
      .deleteFrom('entry_suspended_links')
      .where('entry_id', 'in', entryIds)
      .where('field', '=', field)
      .where('target_id', 'in', targetIds)
      .returningAll()
      .returning([stateOf('entry_id').as('state'), siblings.as('siblings')])
      .execute();
    return rows.map(({ state, ...link }) => ({ ...link, isLive: state !== 'deleted' }));
  }

  /** The entries at `end` of the links whose other end is one of `ids`, if they pass `test`. */
  private linked(
    table: 'entry_links' | 'entry_suspended_links',
    end: 'entry_id' | 'target_id',
    ids: string[],
    test: RawBuilder<boolean>,
  ): Promise<Linked[]> {
    const other = sql.ref(end === 'entry_id' ? 'target_id' : 'entry_id');
    return this.grouped(table, end, sql`${other} in (${sql.join(ids)})`, test);
  }

  private async grouped(
    table: 'entry_links' | 'entry_suspended_links' | 'entry_values',
    end: 'entry_id' | 'target_id',
    isWanted: RawBuilder<boolean>,
    test: RawBuilder<boolean>,
  ): Promise<Linked[]> {
    const { query } = this.database;
    // Given a join, PostgreSQL would read all entries while it has no statistics.
    const typeId = sql<string>`(select type_id from entries where id = ${sql.ref(end)} and ${test})`;
    const found = query
      .selectFrom(table)
      .select([typeId.as('type_id'), 'field', sql.ref(end).as('found_id')])
      .distinct()
      .where(isWanted);
    // As one text, any number of ids costs the event loop far less than a row for each.
    const rows = await query
      .selectFrom(found.as('found'))
      .innerJoin('content_types', 'content_types.id', 'type_id')
      .select(['name as typeName', 'field'])
      .select(sql<string>`string_agg(found_id, ',' order by found_id)`.as('ids'))
      .groupBy(['name', 'field'])
      .orderBy('name')
      .orderBy('field')
      .execute();
    return rows.map((row) => ({ ...row, ids: row.ids.split(',') }));
  }
}
