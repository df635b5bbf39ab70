import type { FieldType } from './field-types.js';

interface Field {
  readonly name: string;
  readonly field_type: FieldType;
  readonly multiple?: boolean;
}

/** Which types can name an entry. The first field of the best rank does. */
const TITLE_RANKS: Record<FieldType, 1 | 2 | undefined> = {
  text: 1,
  uid: 2,
  email: 2,
  url: 2,
  rich_text: undefined,
  number: undefined,
  integer: undefined,
  boolean: undefined,
  date: undefined,
  datetime: undefined,
  json: undefined,
  media: undefined,
  component: undefined,
  blocks: undefined,
  relation: undefined,
};

const rankOf = (field: Field): number | undefined =>
  field.multiple ? undefined : TITLE_RANKS[field.field_type];

/** The field that names an entry to people. */
export function titleField<F extends Field>(type: {
  readonly fields: readonly F[];
}): F | undefined {
  return (
    type.fields.find((field) => rankOf(field) === 1) ??
    type.fields.find((field) => rankOf(field) === 2)
  );
}

export function titleOf(
  type: { readonly fields: readonly Field[] },
  data: Readonly<Record<string, unknown>>,
): string | undefined {
  const field = titleField(type);
  const title = field && data[field.name];
  return typeof title === 'string' && title.trim() ? title : undefined;
}
