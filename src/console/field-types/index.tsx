import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { FieldDefinition } from '../api/types.js';
import { SelectField, TextField, type Option } from '../forms/inputs.js';
import { boolean } from './boolean.js';
import { date } from './date.js';
import { datetime } from './datetime.js';
import { email } from './email.js';
import { inputProblem, plainProps, type FieldType, type InputProps } from './field-type.js';
import { json } from './json.js';
import { media } from './media.js';
import { number } from './number.js';
import { relation } from './relation.js';
import { richText } from './rich-text.js';
import { text } from './text.js';
import { uid } from './uid.js';
import { url } from './url.js';

export const FIELD_TYPES: Record<FieldDefinition['field_type'], FieldType> = {
  text,
  rich_text: richText,
  email,
  url,
  number,
  integer: number,
  boolean,
  date,
  datetime,
  json,
  uid,
  media,
  component: json,
  blocks: json,
  relation,
};

type Typed = Pick<FieldDefinition, 'field_type'>;

export const typeOf = ({ field_type }: Typed): FieldType => FIELD_TYPES[field_type];

export const toText = (field: Typed, value: unknown): string =>
  value === null || value === undefined ? '' : typeOf(field).format(value);

/** The value to send for text that its input has accepted. Empty text clears the field. */
export function toValue(field: FieldDefinition, typed: string): unknown {
  const { parse, empty } = typeOf(field);
  return typed === '' ? (empty?.(field) ?? null) : parse(typed, field);
}

/** The text as it will read once it has been saved: `2.50` becomes `2.5`. */
export const asSaved = (field: FieldDefinition, typed: string): string =>
  inputProblem(typeOf(field))(typed) ? typed : toText(field, toValue(field, typed));

export const previewOf = (field: Typed, typed: string): string =>
  typed && (typeOf(field).preview?.(typed) ?? typed);

export const canShow = (field: Typed, typed: string): boolean =>
  typed === '' || (typeOf(field).canShow?.(typed) ?? true);

/** The input for a field's value: a list, if a rule names the values, or else its type's own. */
export function ValueInput(props: InputProps & { field: FieldDefinition }): ReactNode {
  const { field, saved } = props;
  const type = typeOf(field);
  const typed = useWatch<Partial<Record<string, string>>, string>({ name: props.name }) ?? '';
  const input = { ...props, check: inputProblem(type) };
  // Text that was typed before the field's type changed must stay in sight.
  if (!canShow(field, typed)) return <TextField {...plainProps(input)} />;

  const allowed = field.validation?.find(({ rule }) => rule === 'enum')?.params?.values;
  if (!allowed) return <type.Input {...input} />;
  // A value that the entry holds stays on offer, even if the rule has dropped it.
  const options = [...new Set([...[...allowed, saved].map((each) => toText(field, each)), typed])]
    .filter(Boolean)
    .map((each): Option => [each, previewOf(field, each)]);
  return <SelectField {...plainProps(input)} options={[['', 'Not set'], ...options]} />;
}
