import { IDEMPOTENCY_SETTINGS } from '../../../idempotency/index.js';
import { describeSetting, type DescribedSetting } from '../../../idempotency/internal.js';
import { SERVER_SETTINGS } from './server-settings.js';

/** Every variable that the server reads, for the check at boot and for the settings routes. */
export const ALL_SETTINGS: readonly DescribedSetting[] = [
  ...Object.entries(SERVER_SETTINGS).map(([name, setting]) => describeSetting(name, setting)),
  ...IDEMPOTENCY_SETTINGS,
];
