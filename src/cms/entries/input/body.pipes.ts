import type { PipeTransform } from '@nestjs/common';
import { isRecord } from '../../content-types/values/json.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Data } from './entry-input.js';

// These stand in for the DTO pipe, which would drop a field that is named `constructor`.

const MAX_ITEMS = 1000;

export class DataPipe implements PipeTransform<unknown, Data> {
  transform(data: unknown): Data {
    if (!isRecord(data)) throw wrongType('data', data, 'an object');
    return data;
  }
}

/** Each item is checked with its values, so that one refusal names all the bad ones. */
export class ItemsPipe implements PipeTransform<unknown, unknown[]> {
  transform(items: unknown): unknown[] {
    return readList('items', items, MAX_ITEMS);
  }
}

export function readList(field: string, given: unknown, most: number): unknown[] {
  if (!Array.isArray(given)) throw wrongType(field, given, 'a list');
  if (given.length === 0 || given.length > most) {
    const code = given.length === 0 ? 'too_short' : 'too_long';
    throw ValidationFailed.of(field, code, `${field} must have 1 to ${most} entries`);
  }
  return given;
}

function wrongType(field: string, given: unknown, expected: string): ValidationFailed {
  return given === undefined
    ? ValidationFailed.of(field, 'required', `${field} is required`)
    : ValidationFailed.of(field, 'invalid_type', `${field} must be ${expected}`);
}
