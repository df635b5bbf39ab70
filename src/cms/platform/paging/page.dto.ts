import { Transform, type TransformFnParams } from 'class-transformer';
import { IsOptional, Min } from 'class-validator';

/** Digits become a number, however many there are. Anything else is left to fail validation. */
function wholeNumber({ value }: TransformFnParams): unknown {
  if (value === '') return undefined;
  if (typeof value !== 'string' || !/^\d+$/.test(value)) return value;
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}

export class PageQueryDto {
  /** How many rows to give. More than the route's most is lowered to it. */
  @IsOptional()
  @Transform(wholeNumber)
  @Min(1, { message: 'limit must be a whole number, 1 or more' })
  limit?: number;

  /** How many rows to skip. */
  @IsOptional()
  @Transform(wholeNumber)
  @Min(0, { message: 'offset must be a whole number, 0 or more' })
  offset?: number;
}

/** What every page says besides its rows. A subclass adds `data`. */
export class PageDto {
  total_count!: number;
  limit!: number;
  offset!: number;
}
