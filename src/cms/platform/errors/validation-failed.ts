import { HttpException, HttpStatus } from '@nestjs/common';

export interface FieldError {
  readonly field: string;
  /** A sentence that names the field. */
  readonly message: string;
  /** For programs, in snake case: `required`, `invalid_type`, … */
  readonly code: string;
}

/** The 422. For any other refusal, throw Nest's own exception with a sentence. */
export class ValidationFailed extends HttpException {
  constructor(readonly errors: readonly FieldError[]) {
    const error = `validation failed: ${errors[0]?.message ?? 'the request is not valid'}`;
    super({ error, errors }, HttpStatus.UNPROCESSABLE_ENTITY);
  }

  static of(field: string, code: string, message: string): ValidationFailed {
    return new ValidationFailed([{ field, message, code }]);
  }
}
