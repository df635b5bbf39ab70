import type { ValueType } from '../../shared/field-types.js';
import type { Json } from '../fields/field-handler.js';
import { handlerOf } from '../fields/handlers.js';
import type { LocaleSettings } from './locales/locale-settings.js';
import type { LocaleView } from './locales/localized-types.js';

export const RELATION_TYPES = ['belongs_to', 'many_to_many'] as const;
export const ON_DELETE = ['cascade', 'restrict'] as const;

export type OnDelete = (typeof ON_DELETE)[number];
export type RelationType = (typeof RELATION_TYPES)[number];

export type Rule =
  | { rule: 'enum'; params: { values: Json[] } }
  | { rule: 'min'; params: { min: number } }
  | { rule: 'max'; params: { max: number } }
  | { rule: 'range'; params: { min: number; max: number } }
  | { rule: 'regex'; params: { pattern: string } }
  | { rule: 'email' | 'url'; params: Record<string, never> };

interface FieldBase {
  name: string;
  required: boolean;
  unique: boolean;
  indexed: boolean;
  /** For editors and above. To hide values, ask `privateNamesOf`, which knows former fields too. */
  private?: boolean;
  /** It has a value for each locale. */
  localized?: boolean;
  /** Only on a localized field of a type that `inLocale` gave for a translation. */
  view?: LocaleView;
}

export interface ValueField extends FieldBase {
  field_type: ValueType;
  default?: Json;
  validation: Rule[];
}

export interface RelationField extends FieldBase {
  field_type: 'relation';
  relation_to: string;
  relation_type: RelationType;
  /** Every required `belongs_to` of a saved type has it, and no other field does. */
  on_delete?: OnDelete;
}

export type Field = ValueField | RelationField;

export interface Rename {
  from: Field;
  to: Field;
}

/** What an admin says about a type. It is stored and answered in this shape. */
export interface Definition {
  name: string;
  display_name: string;
  fields: Field[];
  with_draft_publish: boolean;
  with_soft_delete: boolean;
  public_read: boolean;
}

export interface ContentType extends Definition {
  id: string;
  tenantId: string;
  /** Counts from 1, up by one with each change. */
  version: number;
  /** Members that were private when their field was removed or renamed. */
  formerPrivateNames: string[];
  /** Random, and new with each change, so that the stamp of a rolled-back change is never reused. */
  stamp: string;
  createdAt: string;
  updatedAt: string;
  /** A copy of the tenant's settings, so that the type's stamp and locks cover them too. */
  locales?: LocaleSettings;
  /** Only on a type that `inLocale` gave. */
  view?: LocaleView;
  /** The type that `inLocale` or `storedType` made this one from. */
  source?: ContentType;
}

/** The names of types and of fields. */
export const NAME = /^[A-Za-z_][A-Za-z0-9_]{0,62}$/;

/** The member of an entry's data that says whether it is a draft. */
export const STATUS = '_status';

export const isRelation = (field: Field): field is RelationField =>
  handlerOf(field).references === 'entries';

export const isValueField = (field: Field): field is ValueField => !isRelation(field);

export const isMedia = (field: Field): field is ValueField & { field_type: 'media' } =>
  handlerOf(field).references === 'files';

export const isBelongsTo = (
  field: Field,
): field is RelationField & { relation_type: 'belongs_to' } =>
  isRelation(field) && field.relation_type === 'belongs_to';

/** The name under which a `belongs_to` field is read. */
export const idMemberOf = (field: RelationField): string => `${field.name}_id`;

/** The names under which a field can appear in an entry's data. */
export const memberNamesOf = (field: Field): string[] =>
  isBelongsTo(field) ? [field.name, idMemberOf(field)] : [field.name];

export const takesOnDelete = (
  field: Field,
): field is RelationField & { relation_type: 'belongs_to'; required: true } =>
  isBelongsTo(field) && field.required;

const fieldIndexes = new WeakMap<Definition, Map<string, Field>>();

/** Finds a field by its name or, for `belongs_to`, by the name under which it is read. */
export function findField(type: Definition, name: string): Field | undefined {
  let byName = fieldIndexes.get(type);
  if (!byName) {
    byName = new Map(type.fields.map((field) => [field.name, field]));
    for (const field of type.fields.filter(isBelongsTo)) byName.set(idMemberOf(field), field);
    fieldIndexes.set(type, byName);
  }
  return byName.get(name);
}

/** The defaults of those fields that have one, as JSON text by name. */
export function defaultsOf(fields: Field[]): Map<string, string> {
  const defaulted = fields.filter(isValueField).filter((field) => field.default !== undefined);
  return new Map(defaulted.map((field) => [field.name, JSON.stringify(field.default)]));
}

const privateNames = new WeakMap<ContentType, ReadonlySet<string>>();

/**
 * The members of an entry's, a draft's or a revision's data that only editors may see: those of
 * private fields, and of fields that were private when they were removed or renamed.
 */
export function privateNamesOf(type: ContentType): ReadonlySet<string> {
  let names = privateNames.get(type);
  if (!names) {
    const current = type.fields.filter((field) => field.private).flatMap(memberNamesOf);
    names = new Set([...current, ...type.formerPrivateNames]);
    privateNames.set(type, names);
  }
  return names;
}
