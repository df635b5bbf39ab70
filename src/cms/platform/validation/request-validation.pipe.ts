import { Injectable, ValidationPipe } from '@nestjs/common';
import type { ArgumentMetadata, Type, ValidationError } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { ValidationFailed, type FieldError } from '../errors/validation-failed.js';
import { membersOf, unknownInput } from './known-input.js';
import { findUnstorableText } from './storable-text.js';

const MAX_MEMBERS = 1000;
const MAX_VALUES = 10_000;
const MAX_REMEMBERED_CHARACTERS = 100_000;

/** Checks each argument whose type is a DTO class. Any other reaches its handler untouched. */
@Injectable()
export class RequestValidationPipe extends ValidationPipe {
  /** Sites ask for the same pages over and over, and checking one takes a twentieth of its time. */
  private readonly checkedQueries = new LRUCache<string, { dto: unknown; result: object }>({
    maxSize: MAX_REMEMBERED_CHARACTERS,
    sizeCalculation: (_checked, text): number => text.length,
  });

  constructor() {
    super({
      transform: true,
      whitelist: true,
      forbidNonWhitelisted: true,
      validationError: { target: true },
      stopAtFirstError: true,
      exceptionFactory: (errors) => new ValidationFailed(errors.flatMap((e) => flatten(e, ''))),
    });
  }

  override async transform(value: unknown, metadata: ArgumentMetadata): Promise<unknown> {
    if (!this.toValidate(metadata)) return value;
    if (metadata.type !== 'query') return this.check(value, metadata);

    const [dto, text] = [metadata.metatype, JSON.stringify(value)];
    const checked = this.checkedQueries.get(text);
    if (checked && checked.dto === dto) return checked.result;
    const result = Object.freeze(await this.check(value, metadata));
    this.checkedQueries.set(text, { dto, result });
    return result;
  }

  private async check(value: unknown, metadata: ArgumentMetadata): Promise<object> {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) {
      const message = 'the body must be a JSON object, sent with Content-Type: application/json';
      throw ValidationFailed.of('body', 'invalid_type', message);
    }
    const fault = findExcessMembers(value) ?? findUnstorableText(value, '');
    if (fault) throw new ValidationFailed([fault]);
    // `KnownInputGuard` has allowed the other top-level names, such as a response's read-only ones.
    const members = membersOf(metadata.metatype ?? Object);
    const own = Object.entries(value).filter(([name]) => members.includes(name));
    return (await super.transform(Object.fromEntries(own), metadata)) as object;
  }
}

function flatten(error: ValidationError, prefix: string): FieldError[] {
  const field = prefix + error.property;
  if (error.constraints?.whitelistValidation) {
    return [unknownInput(field, membersOf(error.target?.constructor as Type))];
  }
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

/**
 * Finds where a value outgrows every DTO. class-transformer takes quadratic time over an object's
 * members, and a megabyte of them would hold up the process for seconds.
 */
function findExcessMembers(root: object): FieldError | undefined {
  const pending: [object, string][] = [[root, '']];
  let values = 0;
  for (const [value, path] of pending) {
    const count = Array.isArray(value) ? value.length : Object.keys(value).length;
    if (count > MAX_MEMBERS && !Array.isArray(value)) {
      return tooLong(path, `must have at most ${MAX_MEMBERS} members`);
    }
    values += count;
    if (values > MAX_VALUES) return tooLong(path, `takes the request over ${MAX_VALUES} values`);

    for (const [name, member] of Object.entries(value) as [string, unknown][]) {
      if (typeof member !== 'object' || member === null) continue;
      pending.push([member, path ? `${path}.${name}` : name]);
    }
  }
  return undefined;
}

function tooLong(path: string, reason: string): FieldError {
  const field = path || 'body';
  return { field, message: `${field} ${reason}`, code: 'too_long' };
}
