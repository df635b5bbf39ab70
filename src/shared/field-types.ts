export const VALUE_TYPES = [
  'text',
  'rich_text',
  'email',
  'url',
  'number',
  'integer',
  'boolean',
  'date',
  'datetime',
  'json',
  'uid',
  'media',
  'component',
  'blocks',
] as const;
export const FIELD_TYPES = [...VALUE_TYPES, 'relation'] as const;

/** What a `rich_text` field holds. */
export const TEXT_FORMATS = ['html', 'markdown'] as const;

export type TextFormat = (typeof TEXT_FORMATS)[number];
export type ValueType = (typeof VALUE_TYPES)[number];
export type FieldType = (typeof FIELD_TYPES)[number];
