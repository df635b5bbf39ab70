import { Injectable, ValidationPipe } from '@nestjs/common';
import type { ArgumentMetadata, ValidationError } from '@nestjs/common';
import { ValidationFailed, type FieldError } from '../errors/validation-failed.js';
import { findExcessMembers } from './excess-members.js';
import { findUnstorableText } from './storable-text.js';

/** Checks each argument whose type is a DTO class. Any other reaches its handler untouched. */
@Injectable()
export class RequestValidationPipe extends ValidationPipe {
  constructor() {
    super({
      transform: true,
      whitelist: true,
      stopAtFirstError: true,
      exceptionFactory: (errors) => new ValidationFailed(errors.flatMap((e) => flatten(e, ''))),
    });
  }

  override async transform(value: unknown, metadata: ArgumentMetadata): Promise<unknown> {
    if (!this.toValidate(metadata)) return value;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) {
      const message = 'the body must be a JSON object, sent with Content-Type: application/json';
      throw ValidationFailed.of('body', 'invalid_type', message);
    }
    const fault = findExcessMembers(value) ?? findUnstorableText(value, '');
    if (fault) throw new ValidationFailed([fault]);
    return (await super.transform(value, metadata)) as unknown;
  }
}

function flatten(error: ValidationError, prefix: string): FieldError[] {
  const field = prefix + error.property;
  const own = Object.entries(error.constraints ?? {}).map(([constraint, message]) =>
    error.value === undefined
      ? { field, message: `${field} is required`, code: 'required' }
      : { field, message, code: codeOf(constraint) },
  );
  return [...own, ...(error.children ?? []).flatMap((child) => flatten(child, `${field}.`))];
}

/** Codes are part of the API, so they don't follow the validator's own names. */
function codeOf(constraint: string): string {
  if (/^is(String|Boolean|Array|Object|Int|Number)$/.test(constraint)) return 'invalid_type';
  if (/^(minLength|arrayMinSize|arrayNotEmpty|isNotEmpty)$/.test(constraint)) return 'too_short';
  if (/^(maxLength|arrayMaxSize)$/.test(constraint)) return 'too_long';
  return 'invalid_value';
}
