import type { FieldHandler } from '../field-handler.js';
import { withoutMarkup } from '../markup.js';
import { asText, text } from './text.js';

export const richText: FieldHandler = {
  ...text,
  searchText: (value) => withoutMarkup(asText(value)),
};
