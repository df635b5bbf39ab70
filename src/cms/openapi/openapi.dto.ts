import { IsIn, IsOptional } from 'class-validator';

export class DescriptionQueryDto {
  /** Adds routes and schemas for each content type that the caller may use. */
  @IsOptional()
  @IsIn(['true', 'false'])
  types?: 'true' | 'false';
}

export class FieldErrorDto {
  field!: string;
  /** A sentence that names the field. */
  message!: string;
  /** For programs, such as `required` or `invalid_type`. */
  code!: string;
}

export class ErrorDto {
  /** A sentence that names the cause. */
  error!: string;
  /** The fields at fault, if validation failed or a unique value is taken. */
  errors?: FieldErrorDto[];
  /** With a 409: an entry that can't meet a change to its type, or that uses the file to be deleted. */
  entry_id?: string;
  /** The type of the entry that uses the file. */
  schema_name?: string;
  /** Whether that entry is in the bin. */
  in_bin?: boolean;
  /** With the 503 of an overload: the limit that was reached. */
  limit?: string;
  /** With `Idempotency-Error: in_progress`. */
  message?: string;
  /** With `Idempotency-Error: endpoint_mismatch`. */
  original_method?: string;
  /** With `Idempotency-Error: endpoint_mismatch`. */
  original_path?: string;
  /** With `Idempotency-Error: answer_not_kept`. */
  original_status?: number;
}
