import { Injectable, Logger } from '@nestjs/common';
import { sql } from 'kysely';
import { Database } from '../platform/database/database.js';
import { firstIdAt, type Flag } from '../platform/database/tables.js';
import { messageOf } from '../platform/errors/boot.error.js';
import type { CountRow } from './audit.tables.js';

/** An earlier id can commit later, but no transaction stays open for this long. */
const SETTLED_AFTER_MS = 3_600_000;
/** Fewer rows are quicker to count again than to save a count of. */
const WORTH_SAVING = 200;
/** So that no statement meets its time-out, however long the log has gone unread. */
const ROWS_A_COUNT = 100_000;
const ROWS_AN_INSERT = 1_000;

type Count = Pick<CountRow, 'action' | 'user_id' | 'records'>;

interface FreshCount extends Count {
  readonly settled: Flag;
  readonly first: string;
  readonly last: string;
}

const sumOf = (counts: Count[]): number => counts.reduce((sum, { records }) => sum + records, 0);
const highest = (ids: string[]): string => ids.reduce((most, id) => (id > most ? id : most), '');

/**
 * Counts a log without reading all of it. Rows never change, so the count of those that have
 * settled is saved by whichever read first finds them, and writes pay nothing.
 */
@Injectable()
export class AuditCounts {
  private readonly logger = new Logger('Audit');

  constructor(private readonly database: Database) {}

  /** How many rows each action has, of one user or of all. */
  async byAction(tenantId: string, userId?: string): Promise<Map<string, number>> {
    const saved = await this.saved(tenantId, userId);
    const countedBelow = highest(saved.map(({ below }) => below));
    const settledBelow = firstIdAt(Date.now() - SETTLED_AFTER_MS);
    const fresh = await this.countFrom(tenantId, countedBelow, settledBelow);

    const settled = fresh.filter((count) => count.settled === 1);
    if (sumOf(settled) >= WORTH_SAVING) {
      // The reader need not wait for the writer's lock, and the next read tries again.
      this.database
        .detached(() => this.save(tenantId, settled, countedBelow, settledBelow))
        .catch((error: unknown) => this.logger.warn(`A count is not saved: ${messageOf(error)}`));
    }

    const totals = new Map<string, number>();
    const chosen = fresh.filter(({ user_id }) => userId === undefined || user_id === userId);
    for (const { action, records } of [...saved, ...chosen]) {
      if (records > 0) totals.set(action, (totals.get(action) ?? 0) + records);
    }
    return totals;
  }

  /** Drops the saved counts, in the transaction that removes the log's oldest rows. */
  async forget(tenantId: string): Promise<void> {
    await this.database.lock(`audit-counts ${tenantId}`);
    await this.database.query
      .deleteFrom('audit_counts')
      .where('tenant_id', '=', tenantId)
      .execute();
  }

  /** One statement, so that the counts and the id that they reach belong together. */
  private saved(
    tenantId: string,
    userId?: string,
  ): Promise<{ action: string; records: number; below: string }[]> {
    const chosen =
      userId === undefined
        ? sql`records`
        : sql`case when user_id = ${userId} then records else 0 end`;
    return this.database.query
      .selectFrom('audit_counts')
      .select('action')
      .select(sql<number>`cast(sum(${chosen}) as bigint)`.as('records'))
      .select(sql<string>`max(counted_below)`.as('below'))
      .where('tenant_id', '=', tenantId)
      .groupBy('action')
      .execute();
  }

  private async countFrom(
    tenantId: string,
    from: string,
    settledBelow: string,
  ): Promise<FreshCount[]> {
    const { query } = this.database;
    const counts = new Map<string, FreshCount>();
    for (let after = from, more = true; more;) {
      const rows = query
        .selectFrom('audit_log')
        .select(['id', 'action', 'user_id'])
        .select(sql<Flag>`case when id < ${settledBelow} then 1 else 0 end`.as('settled'))
        .where('tenant_id', '=', tenantId)
        .where('id', '>', after)
        .orderBy('id')
        .limit(ROWS_A_COUNT);
      const batch = await query
        .selectFrom(rows.as('batch'))
        .select(['settled', 'action', 'user_id'])
        .select([sql<number>`count(*)`.as('records'), sql<string>`max(id)`.as('last')])
        .select(sql<string>`min(id)`.as('first'))
        .groupBy(['settled', 'action', 'user_id'])
        .execute();
      for (const count of batch) {
        const group = `${count.settled} ${count.action} ${count.user_id}`;
        const { first, records } = counts.get(group) ?? { first: count.first, records: 0 };
        counts.set(group, { ...count, first, records: count.records + records });
      }
      after = highest(batch.map(({ last }) => last));
      more = sumOf(batch) === ROWS_A_COUNT;
    }
    return [...counts.values()];
  }

  private save(tenantId: string, counts: FreshCount[], from: string, below: string): Promise<void> {
    const { query } = this.database;
    const rows = counts.map(({ action, user_id, records }) => ({
      tenant_id: tenantId,
      action,
      user_id,
      records,
      counted_below: below,
    }));
    return this.database.transaction(async () => {
      await this.database.lock(`audit-counts ${tenantId}`);
      // Another reader may have saved first, or the rows that were counted may have been pruned.
      const savedBelow = highest((await this.saved(tenantId)).map((row) => row.below));
      const oldest = await query
        .selectFrom('audit_log')
        .select('id')
        .where('tenant_id', '=', tenantId)
        .where('id', '=', counts.map(({ first }) => first).sort()[0] ?? '')
        .executeTakeFirst();
      while (rows.length > 0 && savedBelow === from && oldest) {
        await query
          .insertInto('audit_counts')
          .values(rows.splice(0, ROWS_AN_INSERT))
          .onConflict((conflict) =>
            conflict.columns(['tenant_id', 'action', 'user_id']).doUpdateSet({
              records: sql`audit_counts.records + excluded.records`,
              counted_below: below,
            }),
          )
          .execute();
      }
    });
  }
}
