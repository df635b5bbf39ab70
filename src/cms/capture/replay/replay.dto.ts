import { ApiPropertyOptional } from '@nestjs/swagger';
import { IsBoolean, IsOptional } from 'class-validator';
import { AnswerDto, CaptureDto } from '../capture.dto.js';

const ANY_JSON = {
  oneOf: [
    { type: 'string', nullable: true },
    { type: 'number' },
    { type: 'boolean' },
    { type: 'array', items: {} },
    { type: 'object', additionalProperties: true },
  ],
};

export class ReplayOptionsDto {
  /** Runs it in a transaction that is rolled back. */
  @IsOptional()
  @IsBoolean()
  dry_run?: boolean;

  /** Lets a write really run. */
  @IsOptional()
  @IsBoolean()
  confirm_mutating?: boolean;
}

export class DifferenceDto {
  /** A header's name, or a place in the body such as `$.data.tags[0]`. */
  path!: string;
  kind!: 'added' | 'removed' | 'changed';
  /** Absent if it was added. */
  @ApiPropertyOptional(ANY_JSON)
  from?: unknown;
  /** Absent if it was removed. */
  @ApiPropertyOptional(ANY_JSON)
  to?: unknown;
}

export class DiffDto {
  status_match!: boolean;
  body_diff!: DifferenceDto[];
  /** False if `body_diff` stops at its limit, or if either body was not kept whole. */
  body_diff_complete!: boolean;
  headers_diff!: DifferenceDto[];
}

export class ReplayResultDto {
  original!: CaptureDto;
  replay!: AnswerDto;
  diff!: DiffDto;
}
