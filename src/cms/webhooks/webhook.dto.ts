import { PartialType } from '@nestjs/swagger';
import { Transform, type TransformFnParams } from 'class-transformer';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsBoolean, IsIn, IsString } from 'class-validator';
import { IsOptional, Matches, MaxLength } from 'class-validator';
import { WEBHOOK_EVENTS, type WebhookEvent } from '../../shared/webhook-events.js';
import { IsName } from '../platform/validation/validators.js';

/** Tidies each text of a list, and drops repeats. Anything else is left to fail validation. */
const eachTidied =
  (tidy: (text: string) => string) =>
  ({ value }: TransformFnParams): unknown =>
    Array.isArray(value)
      ? [
          ...new Set(
            value.map((item: unknown) => (typeof item === 'string' ? tidy(item.trim()) : item)),
          ),
        ]
      : value;

/** `After-Create` and `afterCreate` are `after_create`. */
function eventName(text: string): string {
  const letters = text.toLowerCase().replace(/[-_. ]/g, '');
  return WEBHOOK_EVENTS.find((event) => event.replace('_', '') === letters) ?? text;
}

export class CreateWebhookDto {
  @IsName()
  name!: string;

  /** An `http` or `https` URL on a public address. */
  @MaxLength(2000)
  @IsString()
  url!: string;

  @Transform(eachTidied(eventName))
  @IsIn(WEBHOOK_EVENTS, { each: true })
  @ArrayNotEmpty({ message: 'events must name at least one event' })
  @IsArray()
  events!: WebhookEvent[];

  /** The content types whose entries it hears of. Empty means all. It doesn't limit files' events. */
  @IsOptional()
  @Transform(eachTidied((name) => name))
  @Matches(/^[A-Za-z_]\w{0,62}$/, { each: true, message: 'schemas must be names of content types' })
  @ArrayMaxSize(1000)
  @IsArray()
  schemas?: string[];

  /** Whether bodies hold the entries' private fields. By default they don't. */
  @IsOptional()
  @IsBoolean()
  include_private?: boolean;

  /** While it is false, no event is queued, and those that were wait. */
  @IsOptional()
  @IsBoolean()
  enabled?: boolean;
}

/** What it leaves out stays as it is. */
export class UpdateWebhookDto extends PartialType(CreateWebhookDto, {
  skipNullProperties: false,
}) {}

export class WebhookHealthDto {
  /** `idle` while it has no deliveries. `failing` if one is being retried, or any is dead. */
  status!: 'idle' | 'healthy' | 'failing';
  pending!: number;
  dead!: number;
  /** Why it is failing. */
  error!: string | null;
}

export class WebhookDto {
  id!: string;
  name!: string;
  url!: string;
  events!: WebhookEvent[];
  schemas!: string[];
  /** Those of `schemas` that name no content type: misspelt, deleted or yet to be defined. */
  unknown_schemas!: string[];
  include_private!: boolean;
  /** A subscriber that answers 410 turns it off. */
  enabled!: boolean;
  health!: WebhookHealthDto;
  created_at!: string;
  updated_at!: string;
}

export class CreatedWebhookDto extends WebhookDto {
  /** What the receiver verifies signatures with. It is shown only here. */
  secret!: string;
}

export class RotatedSecretDto {
  /** It is shown only here. The secret before it also signs for 24 hours. */
  new_secret!: string;
}

export class WebhookTestDto {
  success!: boolean;
  /** Null if no answer came. */
  status_code!: number | null;
  message!: string;
}
