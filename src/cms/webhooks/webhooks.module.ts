import { Module } from '@nestjs/common';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { LinkRepository } from '../entries/storage/link.repository.js';
import { DeliveriesRepository } from './deliveries/deliveries.repository.js';
import { DeliveriesService } from './deliveries/deliveries.service.js';
import { Dispatcher } from './deliveries/dispatcher.js';
import { FanOut } from './deliveries/fan-out.js';
import { Health } from './deliveries/health.js';
import { Purger } from './deliveries/purger.js';
import { DeliveryWorker } from './sending/delivery-worker.js';
import { Destinations } from './sending/destinations.js';
import { Sender } from './sending/sender.js';
import { SubscriberLimiter } from './sending/subscriber-limiter.js';
import { SubscribedTenants } from './subscribed-tenants.js';
import { WebhooksController } from './webhooks.controller.js';
import { WebhooksRepository } from './webhooks.repository.js';
import { WebhooksService } from './webhooks.service.js';

/** Tells subscribers of every committed change to an entry or a file, through the outbox. */
@Module({
  imports: [CatalogModule],
  controllers: [WebhooksController],
  providers: [
    WebhooksRepository,
    WebhooksService,
    SubscribedTenants,
    DeliveriesRepository,
    DeliveriesService,
    Dispatcher,
    FanOut,
    LinkRepository,
    Health,
    Purger,
    DeliveryWorker,
    Destinations,
    Sender,
    SubscriberLimiter,
  ],
})
export class WebhooksModule {}
