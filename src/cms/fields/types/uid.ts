import type { FieldHandler } from '../field-handler.js';
import { formattedText, readFormatted } from './text.js';

const UID = /^[A-Za-z0-9_.~-]{1,255}$/;
const EXPECTED =
  '1 to 255 of the letters a-z and A-Z (no accents), digits and the characters _ . ~ -';

export const uid: FieldHandler = {
  ...formattedText,
  schema: { type: 'string', pattern: UID.source },
  read: (input) => readFormatted(input, EXPECTED, (text) => UID.test(text)),
  hasNoCommas: true,
};
