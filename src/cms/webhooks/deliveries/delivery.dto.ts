import { Transform } from 'class-transformer';
import { IsIn, IsOptional } from 'class-validator';
import type { WebhookEvent } from '../../../shared/webhook-events.js';
import { PageDto, PageQueryDto } from '../../platform/paging/page.dto.js';

const STATES = ['pending', 'delivered', 'dead'] as const;

export type DeliveryState = (typeof STATES)[number];

export class DeliveryQueryDto extends PageQueryDto {
  @IsOptional()
  @Transform(({ value }): unknown =>
    typeof value === 'string' ? value.trim().toLowerCase() || undefined : value,
  )
  @IsIn(STATES)
  state?: DeliveryState;
}

export class DeliveryDto {
  /** The `id` of its body, and its `webhook-id` and `Idempotency-Key`. */
  id!: string;
  event!: WebhookEvent;
  /** Null for a file's event, as is `entry_id`. */
  schema!: string | null;
  entry_id!: string | null;
  /** Null for an entry's event. */
  media_id!: string | null;
  state!: DeliveryState;
  attempts!: number;
  /** Of its last attempt. Null if no answer came. */
  status_code!: number | null;
  /** Why its last attempt failed, with the start of the subscriber's answer. */
  error!: string | null;
  /** The earliest time. It may also wait for the entry's earlier events. */
  next_attempt_at!: string | null;
  created_at!: string;
}

export class DeliveryCountDto {
  /** How many deliveries were dead. */
  count!: number;
}

export class DeliveryPageDto extends PageDto {
  data!: DeliveryDto[];
}
