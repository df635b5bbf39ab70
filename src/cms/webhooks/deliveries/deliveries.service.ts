import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import type { OnModuleDestroy, OnModuleInit } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import { pageWindow } from '../../platform/paging/paging.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { WebhooksRepository } from '../webhooks.repository.js';
import { WebhooksService } from '../webhooks.service.js';
import { DeliveriesRepository } from './deliveries.repository.js';
import { DeliveryQueue } from './delivery-queue.js';
import type { DeliveryPageDto, DeliveryQueryDto } from './delivery.dto.js';

const KEEP_DELIVERED_MS = 7 * 86_400_000;
const PURGE_EVERY_MS = 600_000;

@Injectable()
export class DeliveriesService implements OnModuleInit, OnModuleDestroy {
  private readonly purging = new PeriodicTask('Purging deliveries', PURGE_EVERY_MS, () =>
    this.purge(),
  );

  constructor(
    private readonly webhooks: WebhooksService,
    private readonly stored: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly queue: DeliveryQueue,
    private readonly events: WriteEvents,
  ) {}

  onModuleInit(): void {
    this.purging.start();
    void this.purging.run();
  }

  onModuleDestroy(): Promise<void> {
    return this.purging.stop();
  }

  async list(
    context: CallerContext,
    id: string,
    query: DeliveryQueryDto,
  ): Promise<DeliveryPageDto> {
    const webhook = await this.webhooks.find(context, id);
    return this.deliveries.page(webhook, pageWindow(query), query.state);
  }

  retry(context: CallerContext, id: string, deliveryId: string): Promise<void> {
    const key = { tenant_id: context.tenantId, webhook_id: id, id: deliveryId };
    return this.webhooks.holding(context, id, async (webhook) => {
      if (!webhook.enabled)
        throw new ConflictException('this webhook is disabled: enable it first');
      const delivery = await this.deliveries.hold(key);
      if (!delivery) throw new NotFoundException('delivery not found');
      // A pending one has its message or its turn still, and keeps its place among the entry's events.
      if (delivery.state === 'pending') await this.queue.hasten(webhook, deliveryId);
      else await this.queue.add(key, delivery.entry_id);
      await this.deliveries.reopen(key);
      const about = { actor: context, ids: [id], names: [webhook.name] };
      await this.events.emit({ action: 'webhook.retry', ...about, deliveryId });
    });
  }

  private async purge(): Promise<void> {
    for (const webhook of await this.stored.ofAllTenants()) {
      await this.deliveries.purgeDelivered(webhook, Date.now() - KEEP_DELIVERED_MS);
    }
    await this.deliveries.purgeOrphans();
  }
}
