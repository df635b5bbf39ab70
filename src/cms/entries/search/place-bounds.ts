import { NO_VALUE_PLACE, placeOf } from '../indexing/sort-keys.js';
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
