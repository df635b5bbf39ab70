import type { Schemas } from '../../api/types.js';

export const REFRESH_MS = 3000;

export type Webhook = Schemas['WebhookDto'];

export type Delivery = Schemas['DeliveryDto'];
