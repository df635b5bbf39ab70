import type { ValueType } from '../../../shared/field-types.js';
import { TEXT_TYPES, type Json, type ValueField } from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked, type Refused } from '../../content-types/values/checked.js';
import { readValueFromText } from '../../content-types/values/value-types.js';
import { isCalendarDate } from '../../platform/validation/dates.js';
import { sortKeyOf } from '../indexing/sort-keys.js';
import type { Bound, Condition, Subject } from '../search/query.model.js';
import { readId } from './ids.js';
import { OPERATORS, type Operator } from './operators.js';
import { choices } from './parameters.js';

const MAX_CONTAINED_LENGTH = 256;

const BOUNDS = { lt: '<', lte: '<=', gt: '>', gte: '>=' } as const;

/** What a value is read as. */
type Kind = ValueType | 'id';

/** The operators that ask whether something holds. The other two ask whether it doesn't. */
export type Comparison = Exclude<Operator, 'ne' | 'null'> | 'present';

export const IDENTITY_OPERATORS: readonly Operator[] = ['eq', 'ne', 'in', 'null'];

export function operatorsOf(subject: Subject): readonly Operator[] {
  const kind = kindOf(subject);
  if (kind === 'json') return ['null'];
  if (kind === 'boolean' || kind === 'media') return IDENTITY_OPERATORS;
  const isText = kind !== 'id' && TEXT_TYPES.includes(kind);
  return isText ? OPERATORS : OPERATORS.filter((operator) => operator !== 'contains');
}

export const wrongOperator = (operators: readonly Operator[]): Refused =>
  refuse('not_allowed', `has an operator that this field doesn't take: use ${choices(operators)}`);

/** Only `in` has more than one text. */
export function readComparison(
  subject: Subject,
  comparison: Comparison,
  texts: string[],
): Checked<Condition> {
  const [text = ''] = texts;
  switch (comparison) {
    case 'present':
      return accept({ kind: 'present', subject });
    case 'eq':
      return readEquals(subject, texts);
    case 'in':
      if (kindOf(subject) === 'uid' && texts.some((each) => each.includes(','))) {
        return refuse('invalid_value', 'has a comma: for several values, repeat the parameter');
      }
      return readEquals(subject, texts);
    case 'contains':
      return readContains(subject as ValueField, text);
    default:
      return readRange(subject, BOUNDS[comparison], text);
  }
}

export function readFlag(text: string): Checked<boolean> {
  const word = text.trim().toLowerCase();
  return word === 'true' || word === 'false'
    ? accept(word === 'true')
    : refuse('invalid_type', 'must be true or false');
}

/** Reads every text, or gives the first refusal. */
export function readEach<T>(texts: string[], read: (text: string) => Checked<T>): Checked<T[]> {
  const values = new Set<T>();
  for (const text of texts) {
    const value = read(text);
    if (value.kind === 'accepted') values.add(value.value);
    else if (!text.includes(',')) return value;
    else return refuse(value.code, `${value.reason}; for several, repeat the parameter with [in]`);
  }
  return accept([...values]);
}

function readEquals(subject: Subject, texts: string[]): Checked<Condition> {
  const kind = kindOf(subject);
  const days = texts.filter((text) => isDay(kind, text));
  const values = readEach(
    texts.filter((text) => !isDay(kind, text)),
    (text) => readValue(kind, text),
  );
  if (values.kind === 'refused') return values;
  const conditions = days.map((day): Condition => {
    return { kind: 'range', subject, bounds: [dayBound('>=', day), dayBound('<=', day)] };
  });
  if (values.value.length > 0) conditions.push({ kind: 'equals', subject, values: values.value });
  const [only, another] = conditions;
  return accept(only && !another ? only : { kind: 'any', conditions });
}

function readContains(field: ValueField, text: string): Checked<Condition> {
  if (text.length > MAX_CONTAINED_LENGTH) {
    return refuse('too_long', `must be at most ${MAX_CONTAINED_LENGTH} characters long`);
  }
  const read = readValue('text', text);
  return read.kind === 'refused' ? read : accept({ kind: 'contains', field, text });
}

function readRange(subject: Subject, is: Bound['is'], text: string): Checked<Condition> {
  const kind = kindOf(subject);
  if (isDay(kind, text)) return accept({ kind: 'range', subject, bounds: [dayBound(is, text)] });
  const read = readValue(kind, text);
  if (read.kind === 'refused') return read;
  const key = sortKeyOf(kind === 'id' ? 'text' : kind, read.value);
  return accept({ kind: 'range', subject, bounds: [{ is, key }] });
}

const isDay = (kind: Kind, text: string): boolean =>
  kind === 'datetime' && isCalendarDate(text.trim());

/** Every time of a UTC day is spelt as the day and a `T`, and so lies between it and a `U`. */
function dayBound(is: Bound['is'], day: string): Bound {
  return { is, key: day.trim() + (is === '<=' || is === '>' ? 'U' : '') };
}

function readValue(kind: Kind, text: string): Checked<Json> {
  if (kind === 'id') return readId(text.trim());
  if (kind === 'boolean') return readFlag(text);
  return readValueFromText(kind, tidy(kind, text));
}

/** Spaces around these kinds are never stored, and one in a number or an email is a `+` that wasn't escaped. */
function tidy(kind: ValueType, text: string): string {
  const trimmed = text.trim();
  switch (kind) {
    case 'number':
      return trimmed.replace(/^\+|(?<=e) /i, '').replace(/(?<=^-?)\./, '0.');
    case 'email':
      return trimmed.startsWith('"') ? trimmed : trimmed.replaceAll(' ', '+');
    case 'uid':
    case 'url':
      return trimmed;
    default:
      return text;
  }
}

function kindOf(subject: Subject): Kind {
  if (typeof subject !== 'string') return subject.field_type;
  return subject === 'id' ? 'id' : 'datetime';
}
