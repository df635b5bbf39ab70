import { Logger, Module, type OnModuleInit } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import type { Changes } from '../platform/events/write-events.js';
import { Sealer } from '../platform/secrets/sealer.js';
import { SEALED_COLUMNS, UNREADABLE, type WebhookKey } from './webhooks.repository.js';

const BATCH_ROWS = 500;

/**
 * At boot, seals with the current secret whatever is in clear or under an older one, so that the
 * older one can be dropped. It runs with the feature off too. Each update names the value that it
 * read, so it undoes no other replica's write.
 */
@Module({})
export class WebhookResealingModule implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {}

  async onModuleInit(): Promise<void> {
    const { query } = this.database;
    for (const row of await query.selectFrom('webhooks').selectAll().execute()) {
      const { id } = row;
      if (SEALED_COLUMNS.some((column) => this.sealer.open(row[column], id) === undefined)) {
        new Logger('Webhooks').error(`Webhook ${id} can't be sent to, since ${UNREADABLE}`);
      }
      const stale = SEALED_COLUMNS.filter(
        (column) => this.sealer.reseal(row[column], id) !== row[column],
      );
      // The webhook's own row comes last, so that a boot that is killed does the rest next time.
      if (stale.length > 0) await this.resealErrors(row);
      for (const column of stale) {
        const unchanged = query.updateTable('webhooks').where(column, '=', row[column]);
        const resealed = this.sealer.reseal(row[column], id);
        await unchanged.where('id', '=', id).set(column, resealed).execute();
      }
    }
    await this.resealAuditLog();
  }

  private async resealErrors({ tenant_id, id: webhook_id }: WebhookKey): Promise<void> {
    const { query } = this.database;
    for (let after = ''; ;) {
      const batch = query
        .selectFrom('webhook_deliveries')
        .select(['id', 'state', 'error'])
        .where((row) => row.and({ tenant_id, webhook_id }))
        .where('id', '>', after)
        .orderBy('id')
        .limit(BATCH_ROWS);
      const rows = await this.database.scan(() => batch.execute());
      await this.database.transaction(async () => {
        for (const { id, state, error } of rows) {
          if (error === null) continue;
          await query
            .updateTable('webhook_deliveries')
            .set({ error: this.sealer.reseal(error, webhook_id) })
            .where((row) => row.and({ tenant_id, webhook_id, id, state, error }))
            .execute();
        }
      });
      const last = rows.at(-1);
      if (!last) return;
      after = last.id;
    }
  }

  private async resealAuditLog(): Promise<void> {
    const { query } = this.database;
    const moves = query
      .selectFrom('audit_log')
      .select(['tenant_id', 'id', 'resource_id', 'changes'])
      // The log's index by action starts with the tenant.
      .where('tenant_id', 'in', query.selectFrom('tenants').select('id'))
      .where('action', '=', 'webhook.update')
      .where('changes', 'like', '%"url":{%');
    for (const row of await this.database.scan(() => moves.execute())) {
      const { tenant_id, id, resource_id } = row;
      const stored = JSON.parse(row.changes ?? '') as Changes;
      const [from, to] = [stored.url?.from, stored.url?.to].map((origin) =>
        this.sealer.reseal(String(origin), resource_id),
      );
      const changes = JSON.stringify({ ...stored, url: { from, to } });
      if (changes === row.changes) continue;
      const record = query.updateTable('audit_log').where((each) => each.and({ tenant_id, id }));
      await record.set({ changes }).execute();
    }
  }
}
