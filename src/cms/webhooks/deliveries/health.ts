import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Gauge, Registry } from 'prom-client';
import { Database } from '../../platform/database/database.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import type { WebhookHealthDto } from '../webhook.dto.js';
import { DeliveriesRepository } from './deliveries.repository.js';
import type { DeliveryState } from './delivery.dto.js';

/** A scrape doesn't wait longer for a database that is away, and shows the last count. */
const COUNT_WITHIN_MS = 1_000;

/** Sums up how webhooks' deliveries go. It counts only those that are not delivered. */
@Injectable()
export class Health {
  constructor(
    private readonly database: Database,
    private readonly deliveries: DeliveriesRepository,
    registry: Registry,
  ) {
    const count = new PeriodicTask('Counting deliveries', 0, async () => {
      const all = database.query.selectFrom('webhook_deliveries').where('turn', 'is not', null);
      const counted = all.select(({ fn }) => fn.countAll<number>().as('total'));
      queued.set((await database.scan(() => counted.executeTakeFirstOrThrow())).total);
    });
    const queued: Gauge = new Gauge({
      name: 'onceward_webhook_queued_deliveries',
      help: "Deliveries that wait in their webhooks' queues, in the whole install.",
      registers: [registry],
      collect: () => Promise.race([count.run(), sleep(COUNT_WITHIN_MS, undefined, { ref: false })]),
    });
  }

  /** By the id of the webhook. */
  async of(ids: readonly string[]): Promise<Map<string, WebhookHealthDto>> {
    if (ids.length === 0) return new Map();
    const summary = this.database.query
      .selectFrom('webhooks as w')
      .where('w.id', 'in', ids)
      .select((webhook) => {
        const deliveries = webhook
          .selectFrom('webhook_deliveries as d')
          .whereRef('webhook_id', '=', 'w.id');
        const being = (state: DeliveryState): typeof deliveries =>
          deliveries.where('state', '=', state);
        const latest = (state: DeliveryState): typeof deliveries =>
          being(state).orderBy('d.id', 'desc').limit(1);
        return [
          'w.id',
          being('pending').select(webhook.fn.countAll<number>().as('n')).as('pending'),
          being('dead').select(webhook.fn.countAll<number>().as('n')).as('dead'),
          being('pending').where('error', 'is not', null).select('error').limit(1).as('retrying'),
          latest('dead').select('error').as('cause_of_death'),
          latest('delivered').select('d.id').as('last_delivered'),
        ];
      });
    const rows = await this.database.scan(() => summary.execute());
    return new Map(
      rows.map(({ id, retrying, cause_of_death, last_delivered, ...counts }) => {
        const [pending, dead] = [counts.pending ?? 0, counts.dead ?? 0];
        const error = this.deliveries.openError(retrying ?? cause_of_death, id);
        const quiet = last_delivered === null && pending === 0 ? 'idle' : 'healthy';
        return [id, { status: error === null ? quiet : 'failing', pending, dead, error }];
      }),
    );
  }
}
