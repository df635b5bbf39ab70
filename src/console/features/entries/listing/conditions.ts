import type { ContentType, FieldDefinition } from '../../../api/types.js';
import type { Filter } from './list-view.js';

/** A test that can be put to a field. One with a `value` of its own asks for none. */
export interface Condition {
  readonly label: string;
  readonly operator: string;
  readonly value?: string;
}

/** Given twice for one field, it means either value. */
export const IS: Condition = { label: 'is', operator: 'in' };
const IS_NOT = { label: 'is not', operator: 'ne' };
const PRESENCE = [
  { label: 'is not set', operator: 'null', value: 'true' },
  { label: 'is set', operator: 'null', value: 'false' },
];

const range = (labels: Record<'gt' | 'gte' | 'lt' | 'lte', string>): Condition[] =>
  Object.entries(labels).map(([operator, label]) => ({ label, operator }));

export function conditionsFor({ field_type, relation_type }: FieldDefinition): Condition[] {
  switch (field_type) {
    case 'json':
    case 'media':
      return PRESENCE;
    case 'relation':
      return relation_type === 'many_to_many'
        ? [{ ...IS, label: 'include' }, { ...IS_NOT, label: 'do not include' }, ...PRESENCE]
        : [IS, IS_NOT, ...PRESENCE];
    case 'boolean':
      return [IS, IS_NOT, ...PRESENCE];
    case 'number': {
      const bounds = range({
        gt: 'is above',
        gte: 'is at least',
        lt: 'is below',
        lte: 'is at most',
      });
      return [IS, IS_NOT, ...bounds, ...PRESENCE];
    }
    case 'date':
    case 'datetime': {
      const bounds = range({ gte: 'is from', gt: 'is after', lte: 'is up to', lt: 'is before' });
      return [...bounds, IS, IS_NOT, ...PRESENCE];
    }
    default:
      return [{ label: 'contains', operator: 'contains' }, IS, IS_NOT, ...PRESENCE];
  }
}

export const conditionOf = (field: FieldDefinition, filter: Filter): Condition | undefined =>
  conditionsFor(field).find(
    ({ operator, value = filter.value }) => operator === filter.operator && value === filter.value,
  );

const CREATED_AT: FieldDefinition = { name: 'created_at', field_type: 'datetime' };
export const UPDATED_AT: FieldDefinition = { name: 'updated_at', field_type: 'datetime' };

/** A type's own field wins over a built-in one of the same name. */
export const filterableFields = ({ fields }: ContentType): FieldDefinition[] => [
  ...fields,
  ...[CREATED_AT, UPDATED_AT].filter(({ name }) => !fields.some((field) => field.name === name)),
];

/** The API takes each operator once for a field, except `in`. So a new one replaces the old. */
export const withFilter = (filters: readonly Filter[], added: Filter): Filter[] => [
  ...filters.filter(
    ({ field, operator, value }) =>
      field !== added.field ||
      operator !== added.operator ||
      (operator === IS.operator && value !== added.value),
  ),
  added,
];
