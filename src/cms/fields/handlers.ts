import type { FieldType, TextFormat } from '../../shared/field-types.js';
import { EQUALITY_OPERATORS, type FieldHandler } from './field-handler.js';
import { boolean } from './types/boolean.js';
import { component } from './types/component.js';
import { date } from './types/date.js';
import { datetime } from './types/datetime.js';
import { email } from './types/email.js';
import { html } from './types/html.js';
import { integer } from './types/integer.js';
import { json } from './types/json.js';
import { media } from './types/media.js';
import { number } from './types/number.js';
import { relation } from './types/relation.js';
import { richText } from './types/rich-text.js';
import { text } from './types/text.js';
import { uid } from './types/uid.js';
import { url } from './types/url.js';

export const FIELD_HANDLERS: Readonly<Record<FieldType, FieldHandler>> = {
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
  component,
  blocks: listOf(component),
  relation,
};

interface Typed {
  readonly field_type: FieldType;
  readonly multiple?: boolean;
  readonly format?: TextFormat;
}

export function handlerOf(field: Typed): FieldHandler {
  const handler = field.format === 'html' ? html : FIELD_HANDLERS[field.field_type];
  return field.multiple ? listOf(handler) : handler;
}

/** A list has no order among lists, and a filter asks whether it has an item. */
function listOf(item: FieldHandler): FieldHandler {
  return {
    ...item,
    schema: { type: 'array', items: item.schema },
    operators: EQUALITY_OPERATORS.filter((operator) => item.operators.includes(operator)),
    canIncrement: false,
    readPeriod: undefined,
    sortKey: undefined,
  };
}
