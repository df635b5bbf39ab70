import type { ReactNode } from 'react';
import type { FieldDefinition } from '../api/types.js';
import { useText } from '../forms/field.js';
import { SelectField, TextField, type Option } from '../forms/inputs.js';
import { blocks } from './blocks.js';
import { boolean } from './boolean.js';
import { component } from './component.js';
import { date } from './date.js';
import { datetime } from './datetime.js';
import { email } from './email.js';
import { inputProblem, labelOf, plainProps } from './field-type.js';
import type { FieldType, InputProps, Paragraph } from './field-type.js';
import { integer } from './integer.js';
import { json } from './json.js';
import { media } from './media.js';
import { list } from './nested/list.js';
import { number } from './number.js';
import { relation } from './relation.js';
import { richText } from './rich-text.js';
import { text } from './text.js';
import { uid } from './uid.js';
import { url } from './url.js';

/** The nested types call the functions below for their members, so only this file imports them. */
export const FIELD_TYPES: Record<FieldDefinition['field_type'], FieldType> = {
  text,
  rich_text: richText,
  email,
  url,
  number,
  integer,
  boolean,
  date,
  datetime,
  json,
  uid,
  media,
  relation,
  component,
  blocks,
};

export const typeOf = ({ field_type, multiple }: FieldDefinition): FieldType =>
  multiple ? list : FIELD_TYPES[field_type];

export const toText = (field: FieldDefinition, value: unknown): string =>
  value === null || value === undefined ? '' : typeOf(field).format(value, field);

/** The value to send for text that its input has accepted. Empty text clears the field. */
export function toValue(field: FieldDefinition, typed: string): unknown {
  const { parse, empty } = typeOf(field);
  return typed === '' ? (empty?.(field) ?? null) : parse(typed, field);
}

/** The text as it will read once it has been saved: `2.50` becomes `2.5`. */
export const asSaved = (field: FieldDefinition, typed: string): string =>
  inputProblem(typeOf(field), field)(typed) ? typed : toText(field, toValue(field, typed));

export const previewOf = (field: FieldDefinition, typed: string): string =>
  typed && (typeOf(field).preview?.(typed) ?? typed);

export const canShow = (field: FieldDefinition, typed: string): boolean =>
  typed === '' || (typeOf(field).canShow?.(typed) ?? true);

export const paragraphsOf = (field: FieldDefinition, typed: string): Paragraph[] =>
  typed === ''
    ? []
    : (typeOf(field).paragraphs?.(typed, field) ?? [{ field, text: typed, labels: [] }]);

/** How an entry's form presents a field. */
export const presentationOf = (
  field: FieldDefinition,
): Pick<InputProps, 'label' | 'hint' | 'required'> & { field: FieldDefinition } => ({
  field,
  label: labelOf(field),
  hint: field.help || typeOf(field).hint,
  required: field.required,
});

/** The input for a field's value: a list, if a rule names the values, or else its type's own. */
export function ValueInput(props: InputProps & { field: FieldDefinition }): ReactNode {
  const { field, saved } = props;
  const type = typeOf(field);
  const typed = useText(props.name);
  const input = { ...props, check: inputProblem(type, field) };
  // Text that was typed before the field's type changed must stay in sight.
  if (!canShow(field, typed)) return <TextField {...plainProps(input)} />;

  const allowed = field.validation?.find(({ rule }) => rule === 'enum')?.params?.values;
  if (!allowed || field.multiple) return <type.Input {...input} />;
  // A value that the entry holds stays on offer, even if the rule has dropped it.
  const options = [...new Set([...[...allowed, saved].map((each) => toText(field, each)), typed])]
    .filter(Boolean)
    .map((each): Option => [each, previewOf(field, each)]);
  return <SelectField {...plainProps(input)} options={[['', 'Not set'], ...options]} />;
}
