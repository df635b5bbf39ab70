import { newKey as randomKey } from '../../client/index.js';

/** The prefix tells the console's keys from others in the list of keys. */
export const newKey = (): string => `console-${randomKey()}`;
