import { Module } from '@nestjs/common';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { DeliveriesRepository } from './deliveries/deliveries.repository.js';
import { DeliveriesService } from './deliveries/deliveries.service.js';
import { DeliveryQueue } from './deliveries/delivery-queue.js';
import { FanOut } from './deliveries/fan-out.js';
import { Health } from './deliveries/health.js';
import { ParkedDeliveries } from './deliveries/parked-deliveries.js';
import { AttemptLog } from './sending/attempt-log.js';
import { Courier } from './sending/courier.js';
import { Destinations } from './sending/destinations.js';
import { Names } from './sending/names.js';
import { Sender } from './sending/sender.js';
import { Windows } from './sending/windows.js';
import { SubscribedTenants } from './subscribed-tenants.js';
import { WebhooksController } from './webhooks.controller.js';
import { WebhooksRepository } from './webhooks.repository.js';
import { WebhooksService } from './webhooks.service.js';

/** Tells subscribers of every committed change to an entry, through the outbox. */
@Module({
  imports: [CatalogModule],
  controllers: [WebhooksController],
  providers: [
    WebhooksRepository,
    WebhooksService,
    SubscribedTenants,
    DeliveriesRepository,
    DeliveriesService,
    DeliveryQueue,
    FanOut,
    Health,
    ParkedDeliveries,
    AttemptLog,
    Courier,
    Destinations,
    Names,
    Sender,
    Windows,
  ],
})
export class WebhooksModule {}
