import { Injectable } from '@nestjs/common';
import DataLoader from 'dataloader';
import { sql, type CompiledQuery } from 'kysely';
import type { WebhookEvent } from '../../../shared/webhook-events.js';
import { inBatches } from '../../entries/storage/batches.js';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import { now, type Flag } from '../../platform/database/tables.js';
import { fetchPage, type Page, type PageWindow } from '../../platform/paging/paging.js';
import { Sealer } from '../../platform/secrets/sealer.js';
import { Yielder } from '../../platform/yielder.js';
import { SEALED_COLUMNS, UNREADABLE } from '../webhooks.repository.js';
import type { SealedTarget, WebhookKey } from '../webhooks.repository.js';
import type { DeliveryDto, DeliveryState } from './delivery.dto.js';
import type { Attempt, DeliveryKey, NewDelivery, Payload } from './delivery.tables.js';

export interface ToSend extends SealedTarget, Pick<Attempt, 'failing_since'> {
  enabled: Flag;
  bytes: number;
  /** Null if it has more bytes than were asked for. */
  body: Buffer | null;
}

type ToSendRow = Omit<ToSend, 'body'> & { event: WebhookEvent; payload: string | null };

/** One delivery, all of a webhook's, or those in one state. */
export type Selection = Omit<DeliveryKey, 'id'> & { id?: string; state?: DeliveryState };
type Dispatched = DeliveryKey & { entry_id: string };

/** The turn of a delivery that is sent again. New ones start at 1. */
const FIRST_TURN = 0;

const IN_OUTBOX = sql<boolean>`state = 'pending' and turn is null`;

/** Not a join: planned for empty tables, PostgreSQL's would read all of the tenant's payloads. */
const OWN_PAYLOAD = sql`from webhook_payloads p where p.tenant_id = d.tenant_id and p.id = d.payload_id`;

const NEW_COLUMNS = [
  'id',
  'tenant_id',
  'webhook_id',
  'event',
  'schema_name',
  'entry_id',
  'payload_id',
  'state',
  'turn',
  'next_attempt_at',
  'created_at',
] as const;

/**
 * A query for single deliveries names their tenant and their state. PostgreSQL may plan it while the
 * table is empty, and pick either index; with both named, each leads straight to the rows.
 */
@Injectable()
export class DeliveriesRepository {
  // Every delivery makes these queries.
  private readonly insertPayload: (row: Payload) => CompiledQuery;
  private readonly insertOne: (row: NewDelivery) => CompiledQuery;
  private readonly toSend: (key: DeliveryKey & { maxBytes: number }) => CompiledQuery<ToSendRow>;
  private readonly outcome: (attempt: Attempt) => CompiledQuery;

  private lastCommit: Promise<unknown> = Promise.resolve();
  /** Attempts that end during one commit share the next. A commit each would cap them at the disk's rate. */
  private readonly attempts = new DataLoader((all: readonly Attempt[]) => this.recordAll(all), {
    cache: false,
    batchScheduleFn: (commit) => void this.lastCommit.then(() => setImmediate(commit)),
  });

  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {
    const { query } = database;
    this.insertPayload = precompile(({ tenant_id, id, body }: Payload) =>
      query.insertInto('webhook_payloads').values({ tenant_id, id, body }),
    );
    this.insertOne = precompile((row: NewDelivery) =>
      query
        .insertInto('webhook_deliveries')
        .columns(NEW_COLUMNS)
        .expression(sql`values (${sql.join(NEW_COLUMNS.map((column) => row[column]))})`),
    );
    this.toSend = precompile(({ tenant_id, webhook_id, id, maxBytes }) =>
      query
        .selectFrom('webhook_deliveries as d')
        .innerJoin('webhooks as w', 'w.id', 'd.webhook_id')
        .select(['event', 'failing_since', 'enabled', ...SEALED_COLUMNS])
        .select(sql<number>`(select octet_length(body) ${OWN_PAYLOAD})`.as('bytes'))
        .select(
          sql<string | null>`(select body ${OWN_PAYLOAD} and octet_length(body) <= ${maxBytes})`.as(
            'payload',
          ),
        )
        .where((row) => row.and({ 'd.tenant_id': tenant_id, webhook_id, 'd.id': id }))
        .where(IN_OUTBOX),
    );
    this.outcome = precompile((attempt: Attempt) => {
      const { tenant_id, webhook_id, id, state, status_code, error } = attempt;
      const { failing_since, next_attempt_at } = attempt;
      return (
        query
          .updateTable('webhook_deliveries')
          .set({ state, status_code, error, failing_since, next_attempt_at })
          .set('attempts', sql`attempts + 1`)
          .where((row) => row.and({ tenant_id, webhook_id, id }))
          // A replica that was paused may report a failure after another has delivered.
          .where(IN_OUTBOX)
      );
    });
  }

  /** Costs no round trip, but holds the rows in memory until the transaction's next query. */
  defer(payloads: readonly Payload[], deliveries: readonly NewDelivery[]): void {
    for (const row of payloads) this.database.defer(this.insertPayload(row));
    for (const row of deliveries) this.database.defer(this.insertOne(row));
  }

  async insert(payloads: readonly Payload[], deliveries: Iterable<NewDelivery>): Promise<void> {
    const { query } = this.database;
    for (const rows of inBatches(payloads, ({ body }) => body.length)) {
      await query.insertInto('webhook_payloads').values(rows).execute();
    }
    const yielder = new Yielder();
    for (const rows of inBatches(deliveries)) {
      await query.insertInto('webhook_deliveries').values(rows).execute();
      await yielder.yieldIfDue();
    }
  }

  /** Undefined if it is no longer to be sent. */
  async findToSend(key: DeliveryKey, maxBytes: number): Promise<ToSend | undefined> {
    const [row] = (await this.database.lookUp(this.toSend({ ...key, maxBytes }))).rows;
    if (!row?.bytes) return undefined;
    const { event, payload, ...rest } = row;
    const json = payload && `{"id":"${key.id}","event":"${event}",${payload.slice(1)}`;
    return { ...rest, body: json === null ? null : Buffer.from(json) };
  }

  record(attempt: Attempt): Promise<void> {
    const error = attempt.error && this.sealer.seal(attempt.error, attempt.webhook_id);
    return this.attempts.load({ ...attempt, error });
  }

  /** Makes a dispatched delivery dead, so that an admin can still retry or discard it. */
  async giveUp({ tenant_id, webhook_id, id }: DeliveryKey, error: string): Promise<void> {
    await this.database.query
      .updateTable('webhook_deliveries')
      .set({ state: 'dead', error: this.sealer.seal(error, webhook_id) })
      .set({ failing_since: null, next_attempt_at: null })
      .where((row) => row.and({ tenant_id, webhook_id, id }))
      .where(IN_OUTBOX)
      .execute();
  }

  /** Locks it until the transaction ends. */
  async lockState(key: DeliveryKey): Promise<DeliveryState | undefined> {
    const all = this.database.query.selectFrom('webhook_deliveries').select('state').forUpdate();
    return (await all.where((row) => row.and(key)).executeTakeFirst())?.state;
  }

  /** Puts finished deliveries at the front of the queue, and says how many. */
  async requeue(selection: Selection): Promise<number> {
    const { numUpdatedRows } = await this.database.query
      .updateTable('webhook_deliveries')
      .set({ state: 'pending', turn: FIRST_TURN, next_attempt_at: now() })
      .where((row) => row.and(selection))
      .executeTakeFirstOrThrow();
    return Number(numUpdatedRows);
  }

  /** Makes dispatched deliveries due, with a new day of retries. Gives their entries' ids. */
  async restartRetries(selection: Selection): Promise<string[]> {
    const rows = await this.database.query
      .updateTable('webhook_deliveries')
      .set({ failing_since: null, next_attempt_at: now() })
      .where((row) => row.and(selection))
      .where(IN_OUTBOX)
      .returning('entry_id')
      .execute();
    return [...new Set(rows.map(({ entry_id }) => entry_id))];
  }

  /** Takes the first of a webhook's queue, and gives them in its order. */
  async dequeue({ tenant_id, id: webhook_id }: WebhookKey, most: number): Promise<Dispatched[]> {
    const { query } = this.database;
    const first = await query
      .selectFrom('webhook_deliveries')
      .select(['tenant_id', 'webhook_id', 'id', 'entry_id'])
      .where('webhook_id', '=', webhook_id)
      .where('turn', 'is not', null)
      .orderBy('turn')
      .orderBy('id')
      .limit(most)
      .execute();
    const ids = first.map(({ id }) => id);
    const taken = query
      .updateTable('webhook_deliveries')
      .set({ turn: null })
      .where((row) => row.and({ tenant_id, webhook_id, state: 'pending' }))
      .where('id', 'in', ids);
    if (ids.length > 0) this.database.defer(taken);
    return first;
  }

  page(webhook: WebhookKey, window: PageWindow, state?: DeliveryState): Promise<Page<DeliveryDto>> {
    // Each way has an index that is in this order.
    const columns = state ? { state } : { tenant_id: webhook.tenant_id };
    const chosen = this.database.query
      .selectFrom('webhook_deliveries')
      .select(['id', 'event', 'schema_name', 'entry_id', 'state', 'attempts', 'status_code'])
      .select(['error', 'next_attempt_at', 'created_at'])
      .where((row) => row.and({ webhook_id: webhook.id, ...columns }))
      .orderBy('id', 'desc');
    return this.database.scan(() =>
      fetchPage(chosen, window, ({ schema_name, entry_id, error, ...rest }) => ({
        ...rest,
        schema: schema_name || null,
        entry_id: schema_name ? entry_id : null,
        media_id: schema_name ? null : entry_id,
        error: this.openError(error, webhook.id),
      })),
    );
  }

  openError(stored: string | null, webhookId: string): string | null {
    return stored && (this.sealer.open(stored, webhookId) ?? UNREADABLE);
  }

  /** Says how many. Their payloads go with the next purge. */
  async delete(selection: Selection): Promise<number> {
    const all = this.database.query.deleteFrom('webhook_deliveries');
    const result = await all.where((row) => row.and(selection)).executeTakeFirstOrThrow();
    return Number(result.numDeletedRows);
  }

  private async recordAll(attempts: readonly Attempt[]): Promise<undefined[]> {
    const committed = this.database.transaction(() => {
      for (const attempt of attempts) this.database.defer(this.outcome(attempt));
      return Promise.resolve();
    });
    this.lastCommit = committed.catch(() => undefined);
    await committed;
    return attempts.map(() => undefined);
  }
}
