import { meantBy } from '../platform/validation/ignored/spelling.js';
import type { Hazard } from '../platform/validation/known-input.js';

/** Other services' webhooks have a `content_type` that means the body's format. */
const JSON_FORMAT = /^(application\/)?json$/i;

/** A subscriber whose limit went unread would be sent every type's entries, private fields included. */
export const misspeltSchemas: Hazard = ({ name, value }) => {
  if (typeof value === 'string' && JSON_FORMAT.test(value)) return undefined;
  return (
    meantBy(name, ['schemas']) &&
    'write schemas in the body, or the webhook would hear of every type'
  );
};
