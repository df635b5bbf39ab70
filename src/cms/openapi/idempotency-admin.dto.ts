import { ApiProperty } from '@nestjs/swagger';
import { PageDto } from '../platform/paging/page.dto.js';

export class IdempotencyKeyDto {
  key!: string;
  /** The user or the API key that sent it. */
  user_id!: string;
  method!: string;
  path!: string;
  completed!: boolean;
  /** Null while the request runs. */
  status_code!: number | null;
  replay_count!: number;
  created_at!: string;
  expires_at!: string;
}

export class StoredAnswerDto extends IdempotencyKeyDto {
  @ApiProperty({
    type: 'object',
    additionalProperties: {
      oneOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' } }],
    },
  })
  headers!: object;

  /** Null while the request runs, and if the answer is withheld or was not kept. */
  body!: string | null;
  body_encoding!: 'utf8' | 'base64';
  /** True if the caller may not see the body. */
  withheld?: boolean;
  /** False if the answer was too large to keep. */
  kept?: boolean;
}

export class IdempotencyKeyPageDto extends PageDto {
  /** With `?key=`, each row has its stored answer too. */
  data!: IdempotencyKeyDto[];
}

export class IdempotencyStoreDto {
  backend!: 'redis' | 'memory';
  /** Whether other instances see the same keys. */
  shared!: boolean;
  reason!: string;
  /** Whether this store stands in for one that was asked for. */
  degraded!: boolean;
}

export class IdempotencyStatsDto {
  total!: number;
  completed!: number;
  in_flight!: number;
  backend!: IdempotencyStoreDto;
}
