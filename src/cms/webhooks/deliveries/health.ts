import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import type { WebhookHealthDto } from '../webhook.dto.js';
import type { DeliveryState } from './delivery.dto.js';

/** Sums up how webhooks' deliveries go. It counts only those that are not delivered. */
@Injectable()
export class Health {
  constructor(private readonly database: Database) {}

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
          latest('dead').select('d.id').as('last_dead'),
          latest('delivered').select('d.id').as('last_delivered'),
        ];
      });
    const rows = await this.database.scan(() => summary.execute());
    return new Map(
      rows.map(({ id, retrying, cause_of_death, last_dead, last_delivered, ...counts }) => {
        const [pending, dead] = [counts.pending ?? 0, counts.dead ?? 0];
        const error =
          retrying ?? ((last_dead ?? '') > (last_delivered ?? '') ? cause_of_death : null);
        const quiet = last_delivered === null && pending === 0 ? 'idle' : 'healthy';
        return [id, { status: error === null ? quiet : 'failing', pending, dead, error }];
      }),
    );
  }
}
