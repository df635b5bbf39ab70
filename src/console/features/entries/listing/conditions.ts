import type { ContentType, FieldDefinition } from '../../../api/types.js';
import { IS, type Condition } from '../../../field-types/field-type.js';
import { typeOf } from '../../../field-types/index.js';
import type { Filter } from './list-view.js';

export const conditionOf = (field: FieldDefinition, filter: Filter): Condition | undefined =>
  typeOf(field)
    .conditions(field)
    .find(
      ({ operator, value = filter.value }) =>
        operator === filter.operator && value === filter.value,
    );

const CREATED_AT: FieldDefinition = { name: 'created_at', field_type: 'datetime' };
const PUBLISHED_AT: FieldDefinition = { name: 'published_at', field_type: 'datetime' };
export const UPDATED_AT: FieldDefinition = { name: 'updated_at', field_type: 'datetime' };

/** A type's own field wins over a built-in one of the same name. */
export const filterableFields = ({ fields }: ContentType): FieldDefinition[] => [
  ...fields,
  ...[CREATED_AT, UPDATED_AT, PUBLISHED_AT].filter(
    ({ name }) => !fields.some((field) => field.name === name),
  ),
];

/** A filter on a list tests one item. */
export const testedBy = (field: FieldDefinition): FieldDefinition => ({
  ...field,
  multiple: false,
});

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
