import { meantBy } from '../platform/validation/ignored/spelling.js';
import type { Hazard } from '../platform/validation/known-input.js';

/** A subscriber whose limit went unread would be sent every type's entries, private fields included. */
export const misspeltSchemas: Hazard = ({ name }) =>
  meantBy(name, ['schemas']) &&
  'write schemas in the body, or the webhook would hear of every type';
