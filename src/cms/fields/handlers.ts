import type { FieldType } from '../../shared/field-types.js';
import type { FieldHandler } from './field-handler.js';
import { boolean } from './types/boolean.js';
import { date } from './types/date.js';
import { datetime } from './types/datetime.js';
import { email } from './types/email.js';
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
  boolean,
  date,
  datetime,
  json,
  uid,
  media,
  relation,
};

/** Callers pass the whole field, so that a handler can depend on more than the type's name. */
export const handlerOf = (field: { readonly field_type: FieldType }): FieldHandler =>
  FIELD_HANDLERS[field.field_type];
