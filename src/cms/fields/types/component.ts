import { accept, refuse, wrongType } from '../checked.js';
import type { FieldHandler, Json } from '../field-handler.js';

/** Describes one component's object. `ValueChecker` checks its members against their own fields. */
export const component: FieldHandler = {
  schema: { type: 'object', additionalProperties: true },
  read: (input) =>
    typeof input === 'object' && !Array.isArray(input)
      ? accept(input as Json)
      : wrongType('an object'),
  rules: [],
  operators: ['null'],
  readFilter: () => refuse('not_allowed', "holds components, which can't be compared"),
};
