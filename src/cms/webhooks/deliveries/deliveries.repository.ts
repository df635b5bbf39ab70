import { Injectable } from '@nestjs/common';
import { sql, type CompiledQuery, type Generated } from 'kysely';
import { v7 } from 'uuid';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import { now } from '../../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../../platform/paging/paging.js';
import type { WebhookKey, WebhookRow } from '../webhooks.repository.js';
import type { DeliveryDto, DeliveryState } from './delivery.dto.js';

interface DeliveryRow extends Omit<DeliveryDto, 'schema' | 'attempts'> {
  tenant_id: string;
  webhook_id: string;
  schema_name: string;
  attempts: Generated<number>;
  /** The first of the failures that it is being retried for. */
  failing_since: string | null;
  /** Set while it is parked. An entry's later events have later turns. */
  turn: number | null;
  body: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    webhook_deliveries: DeliveryRow;
  }
}

const AT_FIRST = [
  'id',
  'tenant_id',
  'webhook_id',
  'event',
  'schema_name',
  'entry_id',
  'state',
  'next_attempt_at',
  'created_at',
  'turn',
  'body',
] as const;

export type NewDelivery = Pick<DeliveryRow, (typeof AT_FIRST)[number]>;
export type DeliveryKey = Pick<DeliveryRow, 'tenant_id' | 'webhook_id' | 'id'>;
export type Attempt = DeliveryKey &
  Pick<DeliveryRow, 'state' | 'status_code' | 'error' | 'failing_since' | 'next_attempt_at'>;

type Unparked = DeliveryKey & Pick<DeliveryRow, 'entry_id'>;
type ToSend = Pick<DeliveryRow, 'state' | 'failing_since' | 'body'> &
  Pick<WebhookRow, 'url' | 'enabled' | 'secret' | 'retired_secrets'>;

const SHOWN = [
  'id',
  'event',
  'schema_name as schema',
  'entry_id',
  'state',
  'attempts',
  'status_code',
  'error',
  'next_attempt_at',
  'created_at',
] as const;

/** Small enough that no request waits long for SQLite's writer. */
const ROWS_A_PURGE = 500;

const keyOf = ({ tenant_id, webhook_id, id }: DeliveryKey): DeliveryKey => ({
  tenant_id,
  webhook_id,
  id,
});

@Injectable()
export class DeliveriesRepository {
  // Every delivery makes these three queries.
  private readonly insertion: (row: NewDelivery) => CompiledQuery;
  private readonly toSend: (key: DeliveryKey) => CompiledQuery<ToSend>;
  private readonly outcome: (attempt: Attempt) => CompiledQuery;

  constructor(private readonly database: Database) {
    this.insertion = precompile((row: NewDelivery) => {
      const values = Object.fromEntries(AT_FIRST.map((column) => [column, row[column]]));
      return database.query.insertInto('webhook_deliveries').values(values as NewDelivery);
    });
    this.toSend = precompile(({ tenant_id, webhook_id, id }: DeliveryKey) =>
      database.query
        .selectFrom('webhook_deliveries as d')
        .innerJoin('webhooks as w', 'w.id', 'd.webhook_id')
        .select(['state', 'failing_since', 'body', 'url', 'enabled', 'secret', 'retired_secrets'])
        .where((row) => row.and({ 'd.tenant_id': tenant_id, webhook_id, 'd.id': id })),
    );
    this.outcome = precompile((attempt: Attempt) => {
      const { state, status_code, error, failing_since, next_attempt_at } = attempt;
      return (
        database.query
          .updateTable('webhook_deliveries')
          .set({ state, status_code, error, failing_since, next_attempt_at })
          .set('attempts', sql`attempts + 1`)
          .where((row) => row.and(keyOf(attempt)))
          // A replica that was paused may report a failure after another has delivered.
          .where('state', '<>', 'delivered')
      );
    });
  }

  /** Costs no round trip. */
  defer(rows: readonly NewDelivery[]): void {
    for (const row of rows) this.database.defer(this.insertion(row));
  }

  async insert(rows: readonly NewDelivery[]): Promise<void> {
    await this.database.query.insertInto('webhook_deliveries').values(rows).execute();
  }

  async findToSend(key: DeliveryKey): Promise<ToSend | undefined> {
    return (await this.database.execute(this.toSend(key))).rows[0];
  }

  record(attempts: readonly Attempt[]): Promise<void> {
    return this.database.transaction(() => {
      for (const attempt of attempts) this.database.defer(this.outcome(attempt));
      return Promise.resolve();
    });
  }

  /** Locks it until the transaction ends. */
  hold(key: DeliveryKey): Promise<DeliveryDto | undefined> {
    const all = this.database.query.selectFrom('webhook_deliveries').select(SHOWN);
    return all
      .where((row) => row.and(key))
      .forUpdate()
      .executeTakeFirst();
  }

  /** Makes it pending and due, with a new day of retries. */
  async reopen(key: DeliveryKey): Promise<void> {
    await this.database.query
      .updateTable('webhook_deliveries')
      .set({ state: 'pending', failing_since: null, next_attempt_at: now() })
      .where((row) => row.and(key))
      .execute();
  }

  /** Takes the turns of the first that are parked, and gives them in that order. */
  async unpark(webhook: WebhookKey, most: number): Promise<Unparked[]> {
    const { query } = this.database;
    const first = await query
      .selectFrom('webhook_deliveries')
      .select(['tenant_id', 'webhook_id', 'id', 'entry_id'])
      .where('webhook_id', '=', webhook.id)
      .where('turn', 'is not', null)
      .orderBy('turn')
      .limit(most)
      .execute();
    if (first.length === 0) return [];
    const ids = first.map(({ id }) => id);
    await query
      .updateTable('webhook_deliveries')
      .set({ turn: null })
      .where((row) => row.and({ tenant_id: webhook.tenant_id, webhook_id: webhook.id }))
      .where('id', 'in', ids)
      .execute();
    return first;
  }

  page(webhook: WebhookKey, window: PageWindow, state?: DeliveryState): Promise<Page<DeliveryDto>> {
    // Each way has an index that is in this order.
    const columns = state ? { state } : { tenant_id: webhook.tenant_id };
    const chosen = this.database.query
      .selectFrom('webhook_deliveries')
      .select(SHOWN)
      .where((row) => row.and({ webhook_id: webhook.id, ...columns }))
      .orderBy('id', 'desc');
    return this.database.scan(() => fetchPage(chosen, window, (row) => row));
  }

  async delete(key: Partial<DeliveryKey> & { webhook_id: string }): Promise<void> {
    const all = this.database.query.deleteFrom('webhook_deliveries');
    await all.where((row) => row.and(key)).execute();
  }

  /** Those that a write parked while their webhook was being deleted. */
  async purgeOrphans(): Promise<void> {
    const { query } = this.database;
    const orphans = query
      .selectFrom('webhook_deliveries')
      .select('webhook_id')
      .distinct()
      .where('turn', 'is not', null)
      .where('webhook_id', 'not in', query.selectFrom('webhooks').select('id'));
    for (const key of await this.database.scan(() => orphans.execute())) await this.delete(key);
  }

  async purgeDelivered({ tenant_id, id }: WebhookKey, createdBefore: number): Promise<void> {
    const { query } = this.database;
    const old = query
      .selectFrom('webhook_deliveries')
      .select('id')
      .where((row) => row.and({ webhook_id: id, state: 'delivered' }))
      .where('id', '<', v7({ msecs: createdBefore }))
      .limit(ROWS_A_PURGE);
    const removal = query
      .deleteFrom('webhook_deliveries')
      .where((row) => row.and({ tenant_id, webhook_id: id }))
      .where('id', 'in', old);
    while (await old.executeTakeFirst()) await removal.execute();
  }
}
