import { hash } from 'node:crypto';
import { titleField } from '../../../shared/entry-title.js';
import { isNested, isValueField } from '../../content-types/content-type.model.js';
import type {
  ContentType,
  Definition,
  Field,
  ValueField,
} from '../../content-types/content-type.model.js';
import type { LocaleView } from '../../content-types/locales/localized-types.js';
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

/**
 * Starts the terms of an entry as a view shows it, and ends the names of its sort keys. It starts
 * as no mark does, and its length keeps one locale's tag from being the start of another's.
 */
export function tagOf({ locale, withUnpublished }: LocaleView): string {
  const letters = locale.replaceAll('-', '').toLowerCase();
  return `${withUnpublished ? 'u' : ''}${letters.length}${letters}`;
}

/**
 * The tags to look for in an entry's index row, the closest first. A row has a view's terms and keys
 * only if they differ from the next one's, so an entry costs nothing for a translation that it lacks.
 */
export function tagsOf(view: LocaleView | undefined): string[] {
  if (!view?.chain.length) return [];
  return [...new Set([tagOf(view), tagOf({ ...view, withUnpublished: false })])];
}

/** The name of a field's sort key in one view. With no name, it says that the row has the view. */
export const taggedName = (name: string, tag: string): string => `${name}@${tag}`;

/** Stands for one field of one type, in one view, in `entry_order`. */
export function fieldKeyOf({ id }: ContentType, { name, view }: Field): string {
  const named = view ? taggedName(name, tagOf(view)) : name;
  return hash('sha256', `${id}/${named}`, 'base64url').slice(0, 16);
}

export const isSearched = (field: Field): boolean =>
  isNested(field) || handlerOf(field).searchText !== undefined;

export const isSortable = (field: Field): boolean => handlerOf(field).sortKey !== undefined;

export const hasOrderIndex = (field: Field): boolean => field.indexed && isSortable(field);

/** The fields that have places of their own. A translation's view shares those of shared fields. */
export const orderedFieldsOf = (type: ContentType): Field[] =>
  type.fields.filter((field) => hasOrderIndex(field) && (!type.view || field.view));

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
