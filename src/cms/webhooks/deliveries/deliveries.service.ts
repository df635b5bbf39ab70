import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { Changes } from '../../platform/events/write-events.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { Webhook } from '../webhooks.repository.js';
import { WebhooksService } from '../webhooks.service.js';
import { DeliveriesRepository, type Selection } from './deliveries.repository.js';
import type { DeliveryCountDto, DeliveryPageDto, DeliveryQueryDto } from './delivery.dto.js';
import { Dispatcher } from './dispatcher.js';

@Injectable()
export class DeliveriesService {
  constructor(
    private readonly webhooks: WebhooksService,
    private readonly deliveries: DeliveriesRepository,
    private readonly dispatcher: Dispatcher,
  ) {}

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
    return this.webhooks.withLock(context, id, async (webhook) => {
      assertEnabled(webhook);
      const state = await this.deliveries.lockState(key);
      if (!state) throw new NotFoundException('delivery not found');
      // A pending delivery keeps its place among its entry's events.
      if (state === 'pending') await this.dispatcher.sendNow(webhook, deliveryId);
      else await this.deliveries.requeue(key);
      this.dispatcher.wakeAfterCommit(context.tenantId);
      await this.webhooks.announce('webhook.retry', context, webhook);
    });
  }

  retryDead(context: CallerContext, id: string): Promise<DeliveryCountDto> {
    const retry = async (webhook: Webhook): Promise<DeliveryCountDto> => {
      assertEnabled(webhook);
      const count = await this.deliveries.requeue(deadOf(webhook));
      this.dispatcher.wakeAfterCommit(context.tenantId);
      await this.webhooks.announce('webhook.retry_dead', context, webhook, noneLeftOf(count));
      return { count };
    };
    return this.webhooks.withLock(context, id, retry, { slow: true });
  }

  discardDead(context: CallerContext, id: string): Promise<DeliveryCountDto> {
    const discard = async (webhook: Webhook): Promise<DeliveryCountDto> => {
      const count = await this.deliveries.delete(deadOf(webhook));
      await this.webhooks.announce('webhook.discard_dead', context, webhook, noneLeftOf(count));
      return { count };
    };
    return this.webhooks.withLock(context, id, discard, { slow: true });
  }
}

function assertEnabled({ enabled }: Webhook): void {
  if (!enabled) throw new ConflictException('this webhook is disabled: enable it first');
}

function deadOf({ tenant_id, id }: Webhook): Selection {
  return { tenant_id, webhook_id: id, state: 'dead' };
}

const noneLeftOf = (count: number): Changes => ({ dead: { from: count, to: 0 } });
