import { meantBy } from '../../platform/validation/ignored/spelling.js';
import type { Hazard } from '../../platform/validation/known-input.js';

/** Beside `confirm_mutating`, a write that was meant as a trial would commit. */
export const misspeltDryRun: Hazard = ({ name, value }) =>
  meantBy(name, ['dry_run']) && value !== false
    ? 'write dry_run in the body, or the request could really run'
    : undefined;
