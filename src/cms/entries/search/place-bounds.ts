import { NO_VALUE_PLACE, TIME_KEY_LENGTH, placeOf } from '../indexing/sort-keys.js';
import type { Bound } from './query.model.js';

const REVERSED = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

const isUpper = ({ is }: Bound): boolean => is.startsWith('<');

/** A range of sort keys as one of places in `entry_order`, closed at both ends. */
export function placeBounds(bounds: Bound[], descending: boolean): Bound[] {
  if (bounds.length === 0) return [];
  const ends = bounds.map(({ is, key }) => ({
    is: descending ? REVERSED[is] : is,
    key: placeOf(key, descending),
  }));
  if (!ends.some(isUpper)) ends.push({ is: '<', key: NO_VALUE_PLACE });
  if (ends.every(isUpper)) ends.push({ is: '>=', key: '' });
  return ends;
}

/** Whether every place from this one on meets the bound. */
export function isPassedAt(place: string, bound: Bound): boolean {
  const distance = Buffer.compare(Buffer.from(place), Buffer.from(bound.key));
  return !isUpper(bound) && (distance > 0 || (distance === 0 && bound.is === '>='));
}

/**
 * Bounds on stored times that let through all that these do on their sort keys. Only the nearest of
 * each side is kept, since SQLite seeks by one.
 */
export function timeBounds(bounds: Bound[]): Bound[] {
  const lower = bounds.filter((end) => !isUpper(end)).map(({ key }) => key);
  const upper = bounds.filter(isUpper).map(({ key }) => `${key.slice(0, TIME_KEY_LENGTH)}Z`);
  const [from, to] = [lower.sort().at(-1), upper.sort().at(0)];
  const ends: Bound[] = [];
  if (from) ends.push({ is: '>=', key: from });
  if (to) ends.push({ is: '<=', key: to });
  return ends;
}
