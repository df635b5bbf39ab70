import { STATUS, findField, isMedia, isRelation } from '../../content-types/content-type.model.js';
import type { Definition, Field, RelationField } from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked } from '../../content-types/values/checked.js';
import { Problems } from '../../content-types/values/problems.js';
import { readValueFromText } from '../../content-types/values/value-types.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Criteria, Filter } from '../storage/entry-search.js';
import { readStatus, unknownField } from './entry-input.js';
import { readId } from './ids.js';

/** A query string by parameter. Brackets are part of a name, and a repeated one has a list. */
export type QueryParameters = Record<string, string | string[]>;

/** Reads every `filters[<field>]=<value>`. */
export function readCriteria(type: Definition, parameters: QueryParameters): Criteria {
  const criteria: Criteria = { status: 'published', filters: [] };
  const problems = new Problems();
  for (const [key, text] of Object.entries(parameters)) {
    if (!/^filters\b/.test(key)) continue;
    const name = /^filters\[([^[\]]+)\]$/.exec(key)?.[1];
    if (name === undefined) {
      problems.add(key, 'invalid_value', 'must be written as filters[<field>]');
    } else if (typeof text !== 'string') {
      problems.add(key, 'invalid_value', 'must be given once');
    } else if (name === STATUS && type.with_draft_publish) {
      criteria.status = problems.take(key, readStatus(text)) ?? criteria.status;
    } else {
      const filter = problems.take(key, readFilter(type, name, text));
      if (filter) criteria.filters.push(filter);
    }
  }
  problems.throwIfAny();
  return criteria;
}

function readFilter(type: Definition, name: string, text: string): Checked<Filter> {
  const field = findField(type, name);
  if (!field) return unknownField(type);
  if (isRelation(field)) {
    const id = readId(text);
    return id.kind === 'refused' ? id : accept({ kind: 'link', field, targetId: id.value });
  }
  if (field.field_type === 'json') return refuse('not_allowed', "can't filter a json field");
  const read = readValueFromText(field.field_type, text);
  return read.kind === 'refused' ? read : accept({ kind: 'value', field, value: read.value });
}

/** Reads `populate=a,b`. */
export function readPopulate(type: Definition, list = ''): Field[] {
  const names = new Set(list.split(',').map((name) => name.trim()));
  names.delete('');
  return [...names].map((name) => {
    const field =
      findRelation(type, name) ?? type.fields.filter(isMedia).find((media) => media.name === name);
    if (field) return field;
    const message = `populate names ${name}, which is not a relation of ${type.name}`;
    throw ValidationFailed.of('populate', 'unknown_field', message);
  });
}

export function findRelation(type: Definition, name: string): RelationField | undefined {
  return type.fields.filter(isRelation).find((field) => field.name === name);
}
