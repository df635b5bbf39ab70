import { v7 } from 'uuid';

/**
 * Every table, by name. A feature adds its own:
 * `declare module '../platform/database/tables.js' { interface Tables { users: UserRow } }`.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- features merge theirs in
export interface Tables {}

/** A boolean at rest: SQLite has none, so both engines keep a `smallint`. */
export type Flag = 0 | 1;

/** A UUID that sorts after all earlier ones, also within a millisecond: order by it for age. */
export function newId(): string {
  return v7();
}

/** Text that sorts after the ids made before `time`, and before all others. */
export function firstIdAt(time: number): string {
  const hex = Math.max(time, 0).toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}`;
}

/** The present moment as it is stored and answered: RFC 3339 in UTC, which sorts as text. */
export function now(): string {
  return new Date().toISOString();
}
