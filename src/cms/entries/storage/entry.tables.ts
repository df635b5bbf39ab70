import { sql, type Generated, type RawBuilder, type Selectable } from 'kysely';
import type { Definition } from '../../content-types/content-type.model.js';
import type { Database } from '../../platform/database/database.js';
import type { EngineName } from '../../platform/database/engines/engine.js';
import type { Flag } from '../../platform/database/tables.js';
import type { Visibility } from '../entry-access.js';
import type { Entry, RevisionKind, State, Status } from '../entry.model.js';
import type { Translations } from '../locales/translation.model.js';

interface EntryRow {
  id: string;
  type_id: string;
  state: State;
  version: Generated<number>;
  created_by: string | null;
  published_at: string | null;
  created_at: string;
  updated_at: string;
  /** A JSON object, always as `JSON.stringify` spells it: filters compare that text. */
  data: string;
  has_draft: Generated<Flag>;
  publish_at: string | null;
  scheduled_by: string | null;
  publish_error: string | null;
  /** Its status before it went to the bin. Null if that was not recorded. */
  deleted_from: Status | null;
  /** Shared by the entries that one delete moved to the bin. Null if that was not recorded. */
  deletion_id: string | null;
  /** JSON: its `Translations`. Null if it never had one. */
  translations: string | null;
  /** The earliest of its translations' schedules. */
  translation_due_at: string | null;
}

const SHOWN = [
  'id',
  'state',
  'version',
  'created_by',
  'published_at',
  'created_at',
  'updated_at',
  'translations',
] as const;
const DRAFTING = [
  'has_draft',
  'publish_at',
  'scheduled_by',
  'publish_error',
  'deleted_from',
] as const;

/** What `toEntry` takes. */
export type ReadRow = Pick<Selectable<EntryRow>, (typeof SHOWN)[number] | 'data'> &
  Partial<Pick<Selectable<EntryRow>, (typeof DRAFTING)[number]>>;

/** The columns that a response about this type's entries shows, besides `data`. */
export function shownColumnsOf({ with_draft_publish }: Definition): string[] {
  return [...SHOWN, ...(with_draft_publish ? DRAFTING : [])].map((name) => `entries.${name}`);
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
  format: number;
  kind: RevisionKind;
  /** That of the translation which was written. It is empty for the entry itself. */
  locale: string;
  /** A JSON object: the ids that relations pointed to. */
  links: string;
  /** A JSON object of values, in the row's `format`. */
  data: string;
  author_id: string | null;
  author: string | null;
  saved_by_id: string | null;
  saved_by: string | null;
}

export interface DraftRow {
  entry_id: string;
  /** Empty for the entry's own draft. */
  locale: string;
  author_id: string;
  author: string;
  updated_at: string;
  /** A JSON object: the ids for each relation that the draft changes. */
  links: string;
  /** A JSON object: the values that the draft changes. */
  data: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    entries: EntryRow;
    entry_values: ValueRow;
    entry_links: LinkRow;
    entry_suspended_links: LinkRow;
    entry_revisions: RevisionRow;
    entry_drafts: DraftRow;
  }
}

/** Whether the nearest row of `entries` is one that the caller may read. */
export function isVisible({ states, owner }: Visibility): RawBuilder<boolean> {
  if (states.length === 0) return sql`1 = 0`;
  const inState = states.length === 1 ? sql`= ${states[0]}` : sql`in (${sql.join(states)})`;
  if (!owner) return sql`state ${inState}`;
  const orPublished = sql.raw(owner.exceptPublished ? "or state = 'published'" : '');
  // As an expression, the column can't tempt a planner to read all of an owner's entries to find one.
  return sql`state ${inState} and (created_by || '' = ${owner.id} ${orPublished})`;
}

/** With more, searching each entry for every name costs more than reading it. */
const MAX_NAMES_TO_SEARCH = 8;

/** False only if `data` has no member of these names. */
export function mayHoldAnyOf(engine: EngineName, names: string[]): RawBuilder<boolean> {
  if (names.length > MAX_NAMES_TO_SEARCH) return sql`true`;
  const tests = names.map((name) => dataContains(engine, `"${name}":`));
  return sql`(${sql.join(tests, sql` or `)})`;
}

/** Whether `data` has this text anywhere. It is much quicker to find out than to parse. */
export function dataContains(engine: EngineName, text: string): RawBuilder<boolean> {
  return engine === 'sqlite' ? sql`instr(data, ${text}) > 0` : sql`strpos(data, ${text}) > 0`;
}

/** A deleted entry has the status that it had. Where that isn't known, it counts as a draft. */
export function toEntry(row: ReadRow): Entry {
  const { publish_at: publishAt, scheduled_by: userId } = row;
  return {
    id: row.id,
    status: row.state === 'deleted' ? (row.deleted_from ?? 'draft') : row.state,
    version: row.version,
    data: row.data,
    pending: {
      hasDraft: row.has_draft === 1,
      schedule: publishAt && userId ? { publishAt, userId } : undefined,
      publishError: row.publish_error ?? undefined,
    },
    createdBy: row.created_by,
    publishedAt: row.published_at ?? undefined,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
    translations: row.translations ? (JSON.parse(row.translations) as Translations) : undefined,
  };
}

/**
 * Makes the planner use indexes until the transaction ends. With statistics that are missing or old, PostgreSQL would
 * read and sort the rest of a type for every slice of it.
 */
export async function preferIndexes({ engine, query }: Database): Promise<void> {
  if (engine === 'sqlite') return;
  for (const setting of ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit']) {
    await sql`set local ${sql.raw(setting)} = off`.execute(query);
  }
}
