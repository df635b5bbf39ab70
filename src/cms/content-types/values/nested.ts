import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import {
  BLOCK_TYPE,
  componentsOf,
  findField,
  isList,
  isNested,
  type Component,
  type Field,
} from '../content-type.model.js';
import { isRecord } from './json.js';

// These take the parsed value of one field, and never change it. A revision or an entry in the bin
// may hold a value of an earlier shape, so whatever doesn't fit the field is passed over.

/** One component's object in a value. */
export type Instance = Record<string, Json>;

/** One value that holds no others, with its own field and a path such as `body.2.image`. */
export interface Leaf {
  field: Field;
  value: Json;
  path: string;
}

/** The id of a file or of an entry, in a value. */
export interface Reference {
  field: Field;
  id: string;
  path: string;
}

/** The component that an object in this field is an instance of. */
export function componentFor(field: Field, object: Record<string, unknown>): Component | undefined {
  const name = field.field_type === 'component' ? field.component : object[BLOCK_TYPE];
  return typeof name === 'string' ? componentsOf(field).get(name) : undefined;
}

/** Replaces every component's object at any depth, innermost first. */
export function mapInstances(
  field: Field,
  value: Json,
  change: (instance: Instance, component: Component, path: string) => Instance,
  path = field.name,
): Json {
  if (!isNested(field)) return value;
  if (Array.isArray(value)) {
    return value.map((item, at) => mapInstances(field, item, change, `${path}.${at}`));
  }
  const component = isRecord(value) && componentFor(field, value);
  if (!component) return value;
  const instance = mapMembers(value, component, (inner, member) =>
    mapInstances(inner, member, change, `${path}.${inner.name}`),
  );
  return change(instance, component, path);
}

/** Replaces every leaf other than null. Undefined drops one from a list, or else makes it null. */
export function mapLeaves(
  field: Field,
  value: Json,
  change: (leaf: Leaf) => Json | undefined,
  path = field.name,
): Json {
  if (isNested(field)) {
    return mapInstances(field, value, (instance, component, at) =>
      mapMembers(instance, component, (inner, member) =>
        isNested(inner) ? member : mapLeaves(inner, member, change, `${at}.${inner.name}`),
      ),
    );
  }
  if (value === null) return null;
  if (!isList(field) || !Array.isArray(value)) return change({ field, value, path }) ?? null;
  return value
    .map((item, at) => change({ field, value: item, path: `${path}.${at}` }))
    .filter((item) => item !== undefined);
}

function mapMembers(
  instance: Instance,
  component: Component,
  change: (field: Field, member: Json) => Json,
): Instance {
  return Object.fromEntries(
    Object.entries(instance).map(([name, member]) => {
      const field = memberField(component, name);
      return [name, field ? change(field, member) : member];
    }),
  );
}

/** Inside a component, a relation is stored under its own name, and has no `<name>_id`. */
export function memberField(component: Component, name: string): Field | undefined {
  const field = findField(component, name);
  return field?.name === name ? field : undefined;
}

/** For a field that is neither a list nor nested, the only leaf is the value itself. */
export function leavesOf(field: Field, value: Json): Leaf[] {
  const leaves: Leaf[] = [];
  mapLeaves(field, value, (leaf) => void leaves.push(leaf));
  return leaves;
}

/** Replaces the ids of files and entries. Undefined drops one from a list, or else makes it null. */
export function mapReferences(
  field: Field,
  value: Json,
  change: (reference: Reference) => Json | undefined,
): Json {
  return mapLeaves(field, value, ({ field, value: id, path }) =>
    handlerOf(field).references && typeof id === 'string' ? change({ field, id, path }) : id,
  );
}

export function referencesOf(field: Field, value: Json): Reference[] {
  const references: Reference[] = [];
  mapReferences(field, value, (reference) => void references.push(reference));
  return references;
}

/** The value as readers below editors see it: without private members, and those of removed fields. */
export function withoutPrivate(field: Field, value: Json): Json {
  if (!isNested(field)) return value;
  if (Array.isArray(value)) {
    return value.map((item) => withoutPrivate(field, item)).filter((item) => item !== null);
  }
  // Nothing says which members of an unknown component are private.
  const component = isRecord(value) && componentFor(field, value);
  if (!component) return null;
  const shown = Object.entries(value).flatMap(([name, member]): [string, Json][] => {
    if (name === BLOCK_TYPE) return [[name, member]];
    const inner = memberField(component, name);
    return inner && !inner.private ? [[name, withoutPrivate(inner, member)]] : [];
  });
  return Object.fromEntries(shown);
}

/** The text whose words `q` finds in a value. Private members of components are never searched. */
export function searchTextOf(field: Field, value: Json): string {
  if (!isNested(field) && !isList(field)) return handlerOf(field).searchText?.(value) ?? '';
  return leavesOf(field, withoutPrivate(field, value))
    .map((leaf) => handlerOf(leaf.field).searchText?.(leaf.value) ?? '')
    .join('\n');
}

/** The paths of the required values that are missing: the field's own, or any inside it. */
export function missingIn(field: Field, value: Json | undefined): string[] {
  const lacks = (of: Field, held: Json = null): boolean =>
    of.required && (held === null || (isList(of) && Array.isArray(held) && held.length === 0));
  const paths = lacks(field, value) ? [field.name] : [];
  mapInstances(field, value ?? null, (instance, { fields }, path) => {
    const members = new Map(Object.entries(instance));
    for (const inner of fields) {
      if (lacks(inner, members.get(inner.name))) paths.push(`${path}.${inner.name}`);
    }
    return instance;
  });
  return paths;
}
