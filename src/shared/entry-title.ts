import type { FieldType } from './field-types.js';

interface Field {
  readonly name: string;
  readonly field_type: FieldType;
}

/** The field that names an entry to people. */
export function titleField<F extends Field>(type: {
  readonly fields: readonly F[];
}): F | undefined {
  return (
    type.fields.find(({ field_type }) => field_type === 'text') ??
    type.fields.find(({ field_type }) => ['uid', 'email', 'url'].includes(field_type))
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
