import type { Generated, Selectable } from 'kysely';
import type { Json } from '../../content-types/content-type.model.js';
import type { Flag } from '../../platform/database/tables.js';
import type { Entry, Status, Values } from '../entry.model.js';

interface EntryRow {
  id: string;
  type_id: string;
  state: Status | 'deleted';
  version: Generated<number>;
  created_at: string;
  updated_at: string;
  /** A JSON object, always as `JSON.stringify` spells it: filters compare that text. */
  data: string;
}

/** One value of a `unique` or `indexed` field. */
export interface ValueRow {
  digest: string;
  entry_id: string;
  field: string;
  is_unique: Flag;
}

export interface LinkRow {
  entry_id: string;
  field: string;
  target_id: string;
  position: number;
}

export interface RevisionRow {
  id: string;
  entry_id: string;
  version: number;
  state: Status;
  created_at: string;
  /** A JSON object: the ids that each relation pointed to. It is for restoring, and never answered. */
  links: string;
  /** A JSON object: the entry's `data` as it was answered. */
  data: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    entries: EntryRow;
    entry_values: ValueRow;
    entry_links: LinkRow;
    entry_revisions: RevisionRow;
  }
}

export const encodeValues = (values: Values): string => JSON.stringify(Object.fromEntries(values));

export const decodeValues = (data: string): Values =>
  new Map(Object.entries(JSON.parse(data) as Record<string, Json>));

/** For a row that was selected by its status, and so is not a deleted one. */
export function toEntry(row: Selectable<EntryRow>): Entry {
  return {
    id: row.id,
    status: row.state as Status,
    version: row.version,
    values: decodeValues(row.data),
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
