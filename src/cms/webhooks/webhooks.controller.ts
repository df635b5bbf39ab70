import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import { Idempotent } from '../../idempotency/index.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { Confidential, Irreversible } from '../platform/http/route-marks.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../platform/validation/known-input.js';
import { DeliveriesService } from './deliveries/deliveries.service.js';
import { DeliveryCountDto, DeliveryPageDto, DeliveryQueryDto } from './deliveries/delivery.dto.js';
import { CreatedWebhookDto, CreateWebhookDto, RotatedSecretDto } from './webhook.dto.js';
import { UpdateWebhookDto, WebhookDto, WebhookTestDto } from './webhook.dto.js';
import { WebhooksService } from './webhooks.service.js';

const AcceptsWebhook = AcceptsResponse<CreatedWebhookDto, CreateWebhookDto>({
  unknown_schemas: true,
  health: true,
  updated_at: true,
  secret: true,
});

const webhookId = new IdPipe('webhook');

// A URL's path or query is often a credential, and a subscriber's answer may repeat it.
@RequireRole('admin')
@Controller('api/admin/webhooks')
export class WebhooksController {
  constructor(
    private readonly webhooks: WebhooksService,
    private readonly deliveries: DeliveriesService,
  ) {}

  /** The tenant's webhooks, newest first. */
  @Get()
  @Confidential()
  list(@Context() context: CallerContext): Promise<WebhookDto[]> {
    return this.webhooks.list(context);
  }

  /** Adds a subscriber. It hears every write that starts after this answer. */
  @Post()
  @Confidential()
  @AcceptsWebhook
  @Idempotent({ secret: true })
  create(
    @Context() context: CallerContext,
    @Body() body: CreateWebhookDto,
  ): Promise<CreatedWebhookDto> {
    return this.webhooks.create(context, body);
  }

  /** A webhook, and how its deliveries go. */
  @Get(':id')
  @Confidential()
  get(@Context() context: CallerContext, @Param('id', webhookId) id: string): Promise<WebhookDto> {
    return this.webhooks.get(context, id);
  }

  /** Changes the members that the body names. */
  @Put(':id')
  @Confidential()
  @AcceptsWebhook
  @Idempotent({ secret: true })
  update(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
    @Body() body: UpdateWebhookDto,
  ): Promise<WebhookDto> {
    return this.webhooks.update(context, id, body);
  }

  /** Deletes a webhook and its deliveries, the pending ones too. */
  @Delete(':id')
  @HttpCode(204)
  delete(@Context() context: CallerContext, @Param('id', webhookId) id: string): Promise<void> {
    return this.webhooks.delete(context, id);
  }

  /** Sends a signed `test` event once, and says how the subscriber answered. */
  @Post(':id/test')
  @HttpCode(200)
  @Confidential()
  @Irreversible('it sends a request to the subscriber')
  @Idempotent({ secret: true })
  test(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
  ): Promise<WebhookTestDto> {
    return this.webhooks.test(context, id);
  }

  /** Makes a new secret. The old one also signs for 24 hours. */
  @Post(':id/rotate-secret')
  @HttpCode(200)
  @Idempotent({ secret: true })
  rotateSecret(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
  ): Promise<RotatedSecretDto> {
    return this.webhooks.rotateSecret(context, id);
  }

  /** A webhook's deliveries, newest first. */
  @Get(':id/deliveries')
  @Confidential()
  listDeliveries(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
    @Query() query: DeliveryQueryDto,
  ): Promise<DeliveryPageDto> {
    return this.deliveries.list(context, id, query);
  }

  /** Sends every dead delivery again, the oldest first, each with the same id. */
  @Post(':id/deliveries/retry-dead')
  @HttpCode(202)
  retryDead(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
  ): Promise<DeliveryCountDto> {
    return this.deliveries.retryDead(context, id);
  }

  /** Deletes every dead delivery for good. */
  @Post(':id/deliveries/discard-dead')
  @HttpCode(200)
  discardDead(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
  ): Promise<DeliveryCountDto> {
    return this.deliveries.discardDead(context, id);
  }

  /** Sends a delivery again, with the same id. */
  @Post(':id/deliveries/:did/retry')
  @HttpCode(202)
  retry(
    @Context() context: CallerContext,
    @Param('id', webhookId) id: string,
    @Param('did', new IdPipe('delivery')) did: string,
  ): Promise<void> {
    return this.deliveries.retry(context, id, did);
  }
}
