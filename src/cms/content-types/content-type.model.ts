import type { TextFormat, ValueType } from '../../shared/field-types.js';
import type { Json } from '../fields/field-handler.js';
import { handlerOf } from '../fields/handlers.js';
import type { LocaleSettings } from './locales/locale-settings.js';
import type { LocaleView } from './locales/localized-types.js';

export const RELATION_TYPES = ['belongs_to', 'many_to_many', 'has_many', 'has_one'] as const;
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

/** A symbol, so that a copy of a field keeps its components, and its JSON leaves them out. */
const COMPONENTS = Symbol('components');

export interface FieldBase {
  name: string;
  /** Identifies the field across renames and servers. Until its first rename, its name does. */
  id?: string;
  label?: string;
  help?: string;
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
  multiple?: boolean;
  /** Of a `uid`: the field whose slug it becomes. */
  from?: string;
  /** Of `media`: media types such as `image/*`. */
  accept?: string[];
  format?: TextFormat;
  component?: string;
  components?: string[];
  [COMPONENTS]?: ReadonlyMap<string, Component>;
}

export interface RelationField extends FieldBase {
  field_type: 'relation';
  relation_to: string;
  relation_type: 'belongs_to' | 'many_to_many';
  /** Every required `belongs_to` of a saved type has it, and no other field does. */
  on_delete?: OnDelete;
}

/** The other side of the relation `via` of `relation_to`. Nothing is stored for it. */
export interface InverseField extends FieldBase {
  field_type: 'relation';
  relation_to: string;
  relation_type: 'has_many' | 'has_one';
  via: string;
}

export type Field = ValueField | RelationField | InverseField;

/** The shape of objects inside entries. */
export interface Component {
  name: string;
  fields: Field[];
  /** The members that objects may still hold from removed fields. */
  formerNames: string[];
  formerPrivateNames: string[];
}

export interface SavedComponent extends Component {
  id: string;
  tenantId: string;
  display_name: string;
  version: number;
  createdAt: string;
  updatedAt: string;
}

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
  single: boolean;
  preview_url: string | null;
}

export interface ContentType extends Definition {
  id: string;
  tenantId: string;
  /** Counts from 1, up by one with each change. */
  version: number;
  /** Members that were private when their field was removed or renamed. */
  formerPrivateNames: string[];
  /** New with each change, a component's too. It is random, so a rolled-back one is never reused. */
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

/** The member of a block that names its component. */
export const BLOCK_TYPE = '_type';

export const identityOf = (field: Field): string => field.id ?? field.name;

export const isValueField = (field: Field): field is ValueField => field.field_type !== 'relation';

export const isInverse = (field: Field): field is InverseField => 'via' in field;

/** A relation whose links are stored: `belongs_to` or `many_to_many`. */
export const isRelation = (field: Field): field is RelationField =>
  !isValueField(field) && !isInverse(field);

export const isNested = (
  field: Field,
): field is ValueField & { field_type: 'component' | 'blocks' } =>
  field.field_type === 'component' || field.field_type === 'blocks';

export const isList = (field: Field): boolean =>
  isValueField(field)
    ? field.multiple === true || field.field_type === 'blocks'
    : field.relation_type === 'many_to_many';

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

export function componentNamesOf(field: Field): string[] {
  if (!isNested(field)) return [];
  return field.component ? [field.component] : (field.components ?? []);
}

const NO_COMPONENTS: ReadonlyMap<string, Component> = new Map();

/** The components whose objects the field holds, by name. */
export const componentsOf = (field: Field): ReadonlyMap<string, Component> =>
  (field as ValueField)[COMPONENTS] ?? NO_COMPONENTS;

/** Every component that these fields hold, at any depth, once. */
export function componentsIn(fields: readonly Field[]): Component[] {
  const ownOf = (some: readonly Field[]): Component[] =>
    some.flatMap((field) => [...componentsOf(field).values()]);
  const found = new Set(ownOf(fields));
  for (const component of found) for (const inner of ownOf(component.fields)) found.add(inner);
  return [...found];
}

/** Whether the field, or one inside it, is rich text that is sanitised. */
export const holdsHtml = (field: Field): boolean =>
  [field, ...componentsIn([field]).flatMap(({ fields }) => fields)].some(
    (each) => isValueField(each) && each.format === 'html',
  );

export const nestedRelationsOf = ({ fields }: Definition): RelationField[] =>
  componentsIn(fields).flatMap((component) => component.fields.filter(isRelation));

export const hasNestedRelations = (type: Definition): boolean => nestedRelationsOf(type).length > 0;

/** Gives the fields the components that they name, for `componentsOf`. */
export function linkFields(fields: Field[], components: ReadonlyMap<string, Component>): Field[] {
  return fields.map((field) => {
    if (!isNested(field)) return field;
    const own = componentNamesOf(field).flatMap((name) => components.get(name) ?? []);
    return { ...field, [COMPONENTS]: new Map(own.map((each) => [each.name, each])) };
  });
}

/** Copies of the components that are linked to each other, by name. */
export function linkComponents<C extends Component>(components: readonly C[]): Map<string, C> {
  const linked = new Map(components.map((component) => [component.name, { ...component }]));
  for (const component of linked.values()) component.fields = linkFields(component.fields, linked);
  return linked;
}

type HasFields = Pick<Definition, 'fields'>;

const fieldIndexes = new WeakMap<HasFields, Map<string, Field>>();

/** Finds a field by its name or, for `belongs_to`, by the name under which it is read. */
export function findField(type: HasFields, name: string): Field | undefined {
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

type HasPrivateNames = Pick<ContentType, 'fields' | 'formerPrivateNames'>;

const privateNames = new WeakMap<HasPrivateNames, ReadonlySet<string>>();

/**
 * The members of an entry's, a draft's or a revision's data that only editors may see: those of
 * private fields, and of fields that were private when they were removed or renamed.
 */
export function privateNamesOf(type: HasPrivateNames): ReadonlySet<string> {
  let names = privateNames.get(type);
  if (!names) {
    const current = type.fields.filter((field) => field.private).flatMap(memberNamesOf);
    names = new Set([...current, ...type.formerPrivateNames]);
    privateNames.set(type, names);
  }
  return names;
}
