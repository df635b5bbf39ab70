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

/**
 * A term is a word behind a letter that says where it stands. Terms, sort keys, scopes and field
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

/** Starts a type's terms in the full-text index. Two types that share one only cost each other time. */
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
