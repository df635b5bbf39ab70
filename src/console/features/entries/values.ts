import type { ContentType, Entry, FieldDefinition } from '../../api/types.js';
import { toText, toValue, typeOf } from '../../field-types/index.js';
import { valueOf } from './model.js';

/** A form's text for each field, under its `inputName`. */
export type EntryValues = Record<string, string>;

/** Prefixed, since a field may be called `constructor`. */
export const inputName = (field: string): string => `field_${field}`;
export const fieldName = (input: string): string => input.replace(/^field_/, '');

/** The input for a place that the server names, such as `title` or `body.2.image`. */
export const inputAt = (path: string): string => inputName(path.replaceAll('.', '/'));

/** The fields whose values an entry holds. The other side of a relation is not one. */
export const storedFields = (fields: readonly FieldDefinition[]): FieldDefinition[] =>
  fields.filter((field) => !typeOf(field).computed?.(field));

export const toValues = (type: ContentType, data: Entry['data']): EntryValues =>
  Object.fromEntries(
    type.fields.map((field) => [inputName(field.name), toText(field, valueOf(data, field.name))]),
  );

/** The `data` to send for those fields that `values` has. */
export const toData = (type: ContentType, values: Partial<EntryValues>): Entry['data'] =>
  Object.fromEntries(
    type.fields.flatMap((field) => {
      const text = values[inputName(field.name)];
      return text === undefined ? [] : [[field.name, toValue(field, text)]];
    }),
  );

/** What a read must give as `populate` to get the values of these fields. */
export const populateFor = (fields: readonly FieldDefinition[]): string[] =>
  storedFields(fields)
    .filter((field) => typeOf(field).populated && !field.isClosed)
    .map(({ name }) => name);

/** The values in `data` of fields that the type no longer has. */
export function leftoversOf({ fields }: ContentType, data: Entry['data']): [string, unknown][] {
  const known = fields.flatMap((field) => [
    field.name,
    ...(typeOf(field).otherKeys?.(field) ?? []),
  ]);
  return Object.entries(data).filter(
    ([name, value]) => value !== null && name !== '_status' && !known.includes(name),
  );
}
