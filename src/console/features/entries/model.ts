import { route } from '../../api/client.js';
import type { ContentType, Entry, FieldDefinition } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { fromInput, toInput } from '../../lib/field-values.js';
import type { Crumb } from '../../ui/page.js';

/** A form's text for each field, under `inputName`. A relation's is its ids, joined by commas. */
export type EntryValues = Record<string, string>;

/** Prefixed, since a field may be called `constructor`. */
export const inputName = (field: string): string => `field_${field}`;

export const typeLabel = (type: ContentType): string => type.display_name || type.name;

export const entriesRoute = (type: string): string => route`/entries/${type}`;
export const entriesPage = (type: string): string => PATHS.entries + route`/${type}`;

export const ENTRIES_TRAIL: readonly Crumb[] = ['Content', { label: 'Entries', to: PATHS.entries }];
export const trailOf = (type: ContentType): Crumb[] => [
  ...ENTRIES_TRAIL,
  { label: typeLabel(type), to: entriesPage(type.name) },
];

export const valueOf = (data: Entry['data'], name: string): unknown =>
  Object.hasOwn(data, name) ? data[name] : undefined;

/** The field that names an entry to people. */
export const titleField = ({ fields }: ContentType): FieldDefinition | undefined =>
  fields.find(({ field_type }) => field_type === 'text') ??
  fields.find(({ field_type }) => ['uid', 'email', 'url'].includes(field_type));

export function entryTitle(
  type: ContentType | undefined,
  entry: Pick<Entry, 'id' | 'data'>,
): string {
  const field = type && titleField(type);
  const title = field && valueOf(entry.data, field.name);
  return typeof title === 'string' && title.trim() ? title : entry.id;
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
