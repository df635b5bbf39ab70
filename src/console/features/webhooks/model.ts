import type { Schemas } from '../../api/types.js';
import type { WebhookEvent } from '../../../shared/webhook-events.js';

export const REFRESH_MS = 3000;

export type Webhook = Schemas['WebhookDto'];

export type Delivery = Schemas['DeliveryDto'];
