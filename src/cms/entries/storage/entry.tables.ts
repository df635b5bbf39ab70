import { sql, type Generated, type RawBuilder, type Selectable } from 'kysely';
import type { EngineName } from '../../platform/database/engines/engine.js';
import type { Flag } from '../../platform/database/tables.js';
import type { Entry, Status } from '../entry.model.js';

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

/** Whether `data` has this text anywhere. It is much quicker to find out than to parse. */
export function dataContains(engine: EngineName, text: string): RawBuilder<boolean> {
  return engine === 'sqlite' ? sql`instr(data, ${text}) > 0` : sql`strpos(data, ${text}) > 0`;
}

/** For a row that was selected by its status, and so is not a deleted one. */
export function toEntry(row: Selectable<EntryRow>): Entry {
  return {
    id: row.id,
    status: row.state as Status,
    version: row.version,
    data: row.data,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
