import type { PipeTransform } from '@nestjs/common';
import { isRecord } from '../../content-types/values/json.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Data } from './entry-input.js';

// These stand in for the DTO pipe, which would drop a field that is named `constructor`.

const MAX_ITEMS = 1000;

export class DataPipe implements PipeTransform<unknown, Data> {
  transform(data: unknown): Data {
    return asData(data, 'data');
  }
}

export class ItemsPipe implements PipeTransform<unknown, Data[]> {
  transform(items: unknown): Data[] {
    if (!Array.isArray(items)) throw wrongType('items', items, 'a list');
    if (items.length === 0 || items.length > MAX_ITEMS) {
      const code = items.length === 0 ? 'too_short' : 'too_long';
      throw ValidationFailed.of('items', code, `items must have 1 to ${MAX_ITEMS} entries`);
    }
    return items.map((item, at) => asData(item, `items.${at}`));
  }
}

function asData(given: unknown, field: string): Data {
  if (!isRecord(given)) throw wrongType(field, given, 'an object');
  return given;
}

function wrongType(field: string, given: unknown, expected: string): ValidationFailed {
  return given === undefined
    ? ValidationFailed.of(field, 'required', `${field} is required`)
    : ValidationFailed.of(field, 'invalid_type', `${field} must be ${expected}`);
}
