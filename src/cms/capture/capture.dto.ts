import { ApiProperty } from '@nestjs/swagger';
import { IsOptional, IsString, Matches, MaxLength } from 'class-validator';
import { PageDto, PageQueryDto } from '../platform/paging/page.dto.js';
import { IsMethod } from './method.js';

/** By their names in lower case. */
export type Headers = Record<string, string>;

/** `omitted` is a body that is no text, or that the route didn't read. */
export type BodyState = 'whole' | 'cut' | 'redacted' | 'omitted';

const HEADERS = { type: 'object', additionalProperties: { type: 'string' } } as const;

export class CaptureQueryDto extends PageQueryDto {
  @IsOptional()
  @IsMethod()
  method?: string;

  /** A status, such as `422`, or a class of them, such as `4xx`. */
  @IsOptional()
  @Matches(/^\s*([1-5](\d\d|xx)\s*)?$/i, { message: 'status must be such as 422, or 4xx' })
  status?: string;

  /** Only paths that hold this text, in any letter case. `*` matches any text. */
  @IsOptional()
  @MaxLength(2000)
  @IsString()
  path?: string;

  /** Only requests that had exactly this key, sent or generated. */
  @IsOptional()
  @IsString()
  idempotency_key?: string;
}

export class CaptureSummaryDto {
  id!: string;
  captured_at!: string;
  expires_at!: string;
  method!: string;
  /** The path and the query. */
  url!: string;
  status_code!: number;
  @ApiProperty({ type: 'number', format: 'double' })
  duration_ms!: number;
  /** The user or the API key. Null if the caller had not signed in. */
  user_id!: string | null;
  idempotency_key!: string | null;
  /** It may be a super admin's request, so its query, headers and bodies are not shown. */
  withheld!: boolean;
}

export class CapturePageDto extends PageDto {
  data!: CaptureSummaryDto[];
}

export class CaptureDto extends CaptureSummaryDto {
  @ApiProperty(HEADERS)
  request_headers!: Headers;
  /** Null if it is withheld. */
  request_body!: string | null;
  request_body_state!: BodyState;
  @ApiProperty(HEADERS)
  response_headers!: Headers;
  /** Null if it is withheld. */
  response_body!: string | null;
  response_body_state!: BodyState;
  /** Why it can't be replayed. Null if it can. */
  replay_refusal!: string | null;
}

export class AnswerDto {
  status_code!: number;
  @ApiProperty(HEADERS)
  response_headers!: Headers;
  response_body!: string;
  response_body_state!: BodyState;
}
