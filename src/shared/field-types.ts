export const VALUE_TYPES = [
  'text',
  'rich_text',
  'email',
  'url',
  'number',
  'boolean',
  'date',
  'datetime',
  'json',
  'uid',
  'media',
] as const;
export const FIELD_TYPES = [...VALUE_TYPES, 'relation'] as const;

export type ValueType = (typeof VALUE_TYPES)[number];
export type FieldType = (typeof FIELD_TYPES)[number];
