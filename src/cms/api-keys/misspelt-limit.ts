import { meantBy } from '../platform/validation/ignored/spelling.js';
import type { Hazard } from '../platform/validation/known-input.js';

const LIMITS = ['schemas', 'actions', 'expires_at'];

/** A key whose limit went unread would have none. */
export const misspeltLimit: Hazard = ({ name }) => {
  const meant = meantBy(name, LIMITS);
  return meant && `write ${meant} in the body, or the key would not have that limit`;
};
