import { titleOf } from '../../../shared/entry-title.js';
import { route } from '../../api/client.js';
import type { ContentType, Entry, FieldDefinition } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import type { Option } from '../../forms/inputs.js';
import { fromInput, toInput } from '../../lib/field-values.js';
import { asText, formatDateTime } from '../../lib/format.js';
import type { Crumb } from '../../ui/page.js';

/** A form's text for each field, under `inputName`. A relation's is its ids, joined by commas. */
export type EntryValues = Record<string, string>;

/** Prefixed, since a field may be called `constructor`. */
export const inputName = (field: string): string => `field_${field}`;
export const fieldName = (input: string): string => input.replace(/^field_/, '');

export const entryFormName = (id: string): string => `entry.${id}`;

export const typeLabel = (type: ContentType): string => type.display_name || type.name;

export const entriesRoute = (type: string): string => route`/entries/${type}`;
export const entriesPage = (type: string): string => PATHS.entries + route`/${type}`;

export const entryRoute = (type: string, id: string): string => route`/entries/${type}/${id}`;
export const entryPage = (type: string, id: string): string => entriesPage(type) + route`/${id}`;

export const ENTRIES_TRAIL: readonly Crumb[] = ['Content', { label: 'Entries', to: PATHS.entries }];
export const trailOf = (type: ContentType, list = entriesPage(type.name)): Crumb[] => [
  ...ENTRIES_TRAIL,
  { label: typeLabel(type), to: list },
];

export const valueOf = (data: Entry['data'], name: string): unknown =>
  Object.hasOwn(data, name) ? data[name] : undefined;

export const entryTitle = (type: ContentType, entry: Pick<Entry, 'id' | 'data'>): string =>
  titleOf(type, entry.data) ?? entry.id;

export const isHidden = (entry: Pick<Entry, 'data'>): boolean => entry.data._status === 'draft';

export const isRelation = ({ field_type }: FieldDefinition): boolean => field_type === 'relation';

/** The values in `data` of fields that the type no longer has. */
export function leftoversOf({ fields }: ContentType, data: Entry['data']): [string, unknown][] {
  const known = fields.flatMap(({ name, relation_type }) =>
    relation_type === 'belongs_to' ? [name, `${name}_id`] : [name],
  );
  return Object.entries(data).filter(
    ([name, value]) => value !== null && name !== '_status' && !known.includes(name),
  );
}

/** The entries that `?populate=` put in a relation field. */
export function relatedEntries(
  data: Entry['data'],
  field: FieldDefinition,
): Pick<Entry, 'id' | 'data'>[] {
  const related = [valueOf(data, field.name) ?? []].flat() as { id: string }[];
  return related.map((fields) => ({ id: fields.id, data: fields }));
}

export function toValues(type: ContentType, data: Entry['data']): EntryValues {
  const textOf = (field: FieldDefinition): string => {
    if (field.field_type !== 'relation')
      return toInput(field.field_type, valueOf(data, field.name));
    return relatedEntries(data, field)
      .map(({ id }) => id)
      .join(',');
  };
  return Object.fromEntries(type.fields.map((field) => [inputName(field.name), textOf(field)]));
}

/** The `data` to send for those fields that `values` has. */
export function toData(type: ContentType, values: Partial<EntryValues>): Entry['data'] {
  return Object.fromEntries(
    type.fields.flatMap(({ name, field_type, relation_type }) => {
      const text = values[inputName(name)];
      if (text === undefined) return [];
      return [
        [name, relation_type === 'many_to_many' ? splitIds(text) : fromInput(field_type, text)],
      ];
    }),
  );
}

export const splitIds = (text: string): string[] => text.split(',').filter(Boolean);

/** A value, or a form's text for one, as it reads to people. */
export function previewOf({ field_type }: FieldDefinition, value: unknown): string {
  const text = asText(value);
  if (text && field_type === 'boolean') return fromInput('boolean', text) ? 'Yes' : 'No';
  return field_type === 'datetime' && !Number.isNaN(Date.parse(text)) ? formatDateTime(text) : text;
}

/** The values that a field's rule lists. A `held` one stays on offer even if the rule has dropped it. */
export function choicesOf(
  { field_type, validation }: FieldDefinition,
  held: readonly string[] = [],
): Option[] | undefined {
  const allowed = validation?.find(({ rule }) => rule === 'enum')?.params?.values;
  if (!allowed) return undefined;
  return [...new Set([...allowed.map((value) => toInput(field_type, value)), ...held])]
    .filter(Boolean)
    .map((text) => [text, text]);
}
