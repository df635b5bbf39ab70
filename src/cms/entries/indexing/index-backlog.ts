import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { sql } from 'kysely';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { SEGMENTER_VERSION } from '../../fields/words.js';
import { Database } from '../../platform/database/database.js';
import { isDatabaseFault } from '../../platform/database/database.error.js';
import { progressPrinter } from '../../platform/logging/progress.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { preferIndexes } from '../storage/entry.tables.js';
import { EntryIndex } from './entry-index.js';

/** How often in a row a step may find its type locked, as a long change of it would keep it. */
const MAX_LOCK_TIMEOUTS = 900;
const CHECK_EVERY_MS = 60_000;

/**
 * Indexes the entries that a migration listed, and those whose words another version of the
 * segmenter split, before the server takes requests. Each step commits with its place in the
 * backlog, so a kill loses only that step, and replicas share the work.
 */
@Injectable()
export class IndexBacklog implements OnModuleInit, OnModuleDestroy {
  private isStopping = false;

  /**
   * While Node is upgraded, replicas on the old one still write. This takes only older versions'
   * entries, or two replicas would index each other's for ever.
   */
  private readonly catchUp = new PeriodicTask('Indexing entries', CHECK_EVERY_MS, async () => {
    if (await this.addSegmentedBy('<')) await this.clear();
  });

  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
    private readonly index: EntryIndex,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.addSegmentedBy('<');
    await this.addSegmentedBy('>');
    await this.clear();
    this.catchUp.start();
  }

  onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    return this.catchUp.stop();
  }

  /** Adds entries of an older or a newer segmenter to the backlog, and tells whether there were any. */
  private async addSegmentedBy(comparison: '<' | '>'): Promise<boolean> {
    const outdated = sql`select entry_id from entry_index
      where segmenter > 0 and segmenter ${sql.raw(comparison)} ${sql.lit(SEGMENTER_VERSION)}`;
    const { rows } = await sql`${outdated} limit 1`.execute(this.database.query);
    if (rows.length === 0) return false;
    // An id without its last character sorts just before that id.
    const insert = sql`
      insert into entry_index_backlog (type_id, after_id)
      select type_id, substr(min(id), 1, 35) from entries where id in (${outdated})
      group by type_id order by type_id
      on conflict (type_id) do update set after_id = excluded.after_id
      where excluded.after_id < entry_index_backlog.after_id`;
    await this.database.transaction(() => insert.execute(this.database.query), { slow: true });
    return true;
  }

  private async clear(): Promise<void> {
    let next = await this.nextType();
    if (!next) return;
    const progress = progressPrinter('Indexing entries');
    const total = await this.database.scan(() => this.size());
    let done = 0;
    for (let timeouts = 0; next && !this.isStopping; next = await this.nextType()) {
      progress(`${done} of ${total}`);
      const { tenant_id, name } = next;
      try {
        done += await this.database.transaction(() => this.step(tenant_id, name), { slow: true });
        timeouts = 0;
      } catch (error) {
        if (!isDatabaseFault(error, 'lock_timeout') || ++timeouts > MAX_LOCK_TIMEOUTS) throw error;
      }
    }
  }

  private nextType(): Promise<{ tenant_id: string; name: string } | undefined> {
    return this.database.query
      .selectFrom('entry_index_backlog')
      .innerJoin('content_types', 'content_types.id', 'type_id')
      .select(['tenant_id', 'name'])
      .orderBy('type_id')
      .limit(1)
      .executeTakeFirst();
  }

  private async size(): Promise<number> {
    const { rows } = await sql<{ total: number }>`
      select count(*) as total from entry_index_backlog as backlog join entries
      on entries.type_id = backlog.type_id and id > after_id
    `.execute(this.database.query);
    return rows[0]?.total ?? 0;
  }

  private async step(tenantId: string, name: string): Promise<number> {
    const { query } = this.database;
    await this.types.lockOutWriters(tenantId, name);
    const type = await this.types.find(tenantId, name);
    if (!type) return 0;
    const isOfType = sql<boolean>`type_id = ${type.id}`;
    const backlog = query.selectFrom('entry_index_backlog').select('after_id').where(isOfType);
    const place = await backlog.forUpdate().executeTakeFirst();
    if (!place) return 0;

    await preferIndexes(this.database);
    const { count, lastId } = await this.index.step(type, place.after_id);
    this.database.defer(
      lastId
        ? query.updateTable('entry_index_backlog').set({ after_id: lastId }).where(isOfType)
        : query.deleteFrom('entry_index_backlog').where(isOfType),
    );
    return count;
  }
}
