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
  /** With the 409 for a change to a content type: one of its entries that can't meet it. */
  entry_id?: string;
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
