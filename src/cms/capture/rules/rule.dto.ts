import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { IsInt, IsNumber, IsOptional, IsPositive, IsString } from 'class-validator';
import { Max, MaxLength, Min } from 'class-validator';
import { IsMethod } from '../method.js';

const A_SHARE = { message: 'sample_rate must be a number above 0 and at most 1, such as 0.1' };
const A_RETENTION = {
  message: 'retention_seconds must be a whole number from 1 to 2592000, which is 30 days',
};

export class CreateCaptureRuleDto {
  /** A path in which `*` matches any text, such as `/api/v1/content/*`. */
  @MaxLength(200)
  @IsString()
  route_pattern!: string;

  /** Unsaid or null means any. */
  @IsOptional()
  @IsMethod()
  method?: string | null;

  /** The share of matching requests that is recorded. By default all. */
  @IsOptional()
  @Max(1, A_SHARE)
  @IsPositive(A_SHARE)
  @IsNumber({}, A_SHARE)
  @ApiPropertyOptional({ type: 'number', format: 'double' })
  sample_rate?: number;

  /** For how long a capture is kept. By default a day. */
  @IsOptional()
  @Max(2_592_000, A_RETENTION)
  @Min(1, A_RETENTION)
  @IsInt(A_RETENTION)
  retention_seconds?: number;
}

export class CaptureRuleDto {
  id!: string;
  route_pattern!: string;
  /** Null means any. */
  method!: string | null;
  @ApiProperty({ type: 'number', format: 'double' })
  sample_rate!: number;
  retention_seconds!: number;
  created_at!: string;
}
