import { hash } from 'node:crypto';
import { titleField } from '../../../shared/entry-title.js';
import { isValueField } from '../../content-types/content-type.model.js';
import type {
  ContentType,
  Definition,
  Field,
  ValueField,
} from '../../content-types/content-type.model.js';
import { handlerOf } from '../../fields/handlers.js';

/** What an entry is searched and sorted by. The database keeps its full-text index of `terms`. */
export interface IndexRow {
  entry_id: string;
  scope: string;
  /** A JSON object: the sort key of each field that has a value. */
  sort_keys: string;
  /** Each with a space before it. */
  terms: string;
  /** The `SEGMENTER_VERSION` that split its words, or 0 if none of them needed a segmenter. */
  segmenter: number;
}

/** An entry's place by one `indexed` field. It has one even if it has no value. */
export interface OrderRow {
  entry_id: string;
  field_key: string;
  ascending: string;
  descending: string;
}

/** Entries that are still to be indexed: those of a type, past an id. */
interface BacklogRow {
  type_id: string;
  after_id: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    entry_index: IndexRow;
    entry_order: OrderRow;
    entry_index_backlog: BacklogRow;
  }
}

/**
 * A term is a word with a one-letter prefix that says where it occurs. Terms, sort keys, scopes and field
 * keys are stored: to make one in another way, add a migration that fills the backlog again.
 */
export const MARKS = {
  /** In any field that is not private. */
  anywhere: 'a',
  title: 't',
  /** Several times, in fields that are not private. */
  repeated: 'r',
  private: 'p',
} as const;

export type Mark = (typeof MARKS)[keyof typeof MARKS];

export const SCOPE_LENGTH = 4;

/** Starts a type's terms in the full-text index. Types that share a scope still get right results. */
export function scopeOf({ id }: ContentType): string {
  return hash('sha256', id, 'hex').slice(0, SCOPE_LENGTH);
}

/** Stands for one field of one type in `entry_order`. */
export function fieldKeyOf({ id }: ContentType, { name }: Field): string {
  return hash('sha256', `${id}/${name}`, 'base64url').slice(0, 16);
}

export const isSearched = (field: Field): boolean => handlerOf(field).searchText !== undefined;

export const isSortable = (field: Field): boolean => handlerOf(field).sortKey !== undefined;

export const hasOrderIndex = (field: Field): boolean => field.indexed && isSortable(field);

/** The field whose words make the best match. A private one would show through the order. */
export function searchTitleOf({ fields }: Definition): ValueField | undefined {
  return titleField({ fields: fields.filter(isValueField).filter((field) => !field.private) });
}

/** The key of an entry's own time is that time without its `Z`. */
export const TIME_KEY_LENGTH = 23;

/** Every place of a value starts with this, and so comes before that of no value. */
const VALUE_MARK = '1';
export const NO_VALUE_PLACE = '2';

/**
 * Where a key stands in one direction. Both directions are stored to be read forwards, since either
 * has entries with no value last and ties by rising id.
 */
export function placeOf(key: string | null, descending: boolean): string {
  if (key === null) return NO_VALUE_PLACE;
  // The `z` puts a key after the longer ones that start with it.
  return VALUE_MARK + (descending ? `${flipped(Buffer.from(key)).toString('hex')}z` : key);
}

function flipped(bytes: Buffer): Buffer {
  bytes.forEach((byte, at) => (bytes[at] = ~byte));
  return bytes;
}
