import { meantBy } from '../platform/validation/ignored/spelling.js';
import type { Hazard } from '../platform/validation/known-input.js';

/** A file that was meant to be hidden would go on being served to anyone. */
export const misspeltPrivacy: Hazard = ({ name, value }) => {
  const meant = meantBy(name, ['public', 'private']);
  if (meant === undefined || value === (meant === 'public')) return undefined;
  return 'write public in the body, or the file could stay public';
};
