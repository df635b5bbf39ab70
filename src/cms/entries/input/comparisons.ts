import type { ValueField } from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked, type Refused } from '../../fields/checked.js';
import { ORDER_OPERATORS } from '../../fields/field-handler.js';
import type { FieldHandler, KeyRange, Operator } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { datetime } from '../../fields/types/datetime.js';
import { relation } from '../../fields/types/relation.js';
import { asText, readText } from '../../fields/types/text.js';
import type { Bound, BuiltIn, Condition, Subject, TextMatch } from '../search/query.model.js';
import type { WrittenFilter } from './filter-syntax.js';
import { choices } from './parameters.js';

const MAX_CONTAINED_LENGTH = 256;

const BOUNDS = { lt: '<', lte: '<=', gt: '>', gte: '>=' } as const;

const BUILT_IN_HANDLERS: Record<BuiltIn, FieldHandler> = {
  id: { ...relation, operators: ORDER_OPERATORS, sortKey: asText },
  created_at: datetime,
  updated_at: datetime,
  published_at: datetime,
};

export const wrongOperator = (operators: readonly Operator[]): Refused =>
  refuse('not_allowed', `has an operator that this field doesn't take: use ${choices(operators)}`);

/** `ne` is read as `eq`, `nin` as `in`, and `null` as "has a value". The caller negates them. */
export function readComparison(
  subject: Subject,
  { operator, texts, matchCase }: WrittenFilter,
): Checked<Condition> {
  const handler = typeof subject === 'string' ? BUILT_IN_HANDLERS[subject] : handlerOf(subject);
  if (!handler.operators.includes(operator)) return wrongOperator(handler.operators);
  const [text = ''] = texts;
  switch (operator) {
    case 'null':
      return accept({ kind: 'present', subject });
    case 'eq':
    case 'ne':
      return readEquals(subject, handler, texts);
    case 'in':
    case 'nin':
      if (handler.hasNoCommas && texts.some((each) => each.includes(','))) {
        return refuse('invalid_value', 'has a comma: for several values, repeat the parameter');
      }
      return readEquals(subject, handler, texts);
    case 'contains':
    case 'starts_with':
      return readContains(subject as ValueField, text, {
        matchCase,
        atStart: operator !== 'contains',
      });
    default: {
      const bound = readBound(handler, BOUNDS[operator], text);
      if (bound.kind === 'refused') return bound;
      return accept({ kind: 'range', subject, bounds: [bound.value] });
    }
  }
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

function readEquals(subject: Subject, handler: FieldHandler, texts: string[]): Checked<Condition> {
  const conditions: Condition[] = [];
  const exact: string[] = [];
  for (const text of texts) {
    const period = handler.readPeriod?.(text);
    const bounds = period && [periodBound('>=', period), periodBound('<=', period)];
    if (bounds) conditions.push({ kind: 'range', subject, bounds });
    else exact.push(text);
  }
  const values = readEach(exact, handler.readFilter);
  if (values.kind === 'refused') return values;
  if (values.value.length > 0) conditions.push({ kind: 'equals', subject, values: values.value });
  const [only, another] = conditions;
  return accept(only && !another ? only : { kind: 'any', conditions });
}

function readContains(field: ValueField, text: string, how: TextMatch): Checked<Condition> {
  if (text.length > MAX_CONTAINED_LENGTH) {
    return refuse('too_long', `must be at most ${MAX_CONTAINED_LENGTH} characters long`);
  }
  const read = readText(text);
  return read.kind === 'refused' ? read : accept({ kind: 'contains', field, text, ...how });
}

function readBound(handler: FieldHandler, is: Bound['is'], text: string): Checked<Bound> {
  const period = handler.readPeriod?.(text);
  if (period) return accept(periodBound(is, period));
  const read = handler.readFilter(text);
  return read.kind === 'refused' ? read : accept({ is, key: handler.sortKey?.(read.value) ?? '' });
}

function periodBound(is: Bound['is'], { start, end }: KeyRange): Bound {
  return { is, key: is === '<=' || is === '>' ? end : start };
}
