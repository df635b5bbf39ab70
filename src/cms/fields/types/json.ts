import { accept, findUnstorable, refuse } from '../checked.js';
import type { FieldHandler, Json } from '../field-handler.js';

export const json: FieldHandler = {
  schema: {
    oneOf: [
      { type: 'string' },
      { type: 'number' },
      { type: 'boolean' },
      { type: 'object', additionalProperties: true },
      { type: 'array', items: {} },
    ],
  },
  read: (input) => findUnstorable(input) ?? accept(input as Json),
  isOpaque: true,
  rules: [],
  operators: ['null'],
  readFilter: () => refuse('not_allowed', "is JSON, which can't be compared"),
};
