import { isUUID } from 'class-validator';
import { accept, wrongType, type Checked } from '../checked.js';
import { EQUALITY_OPERATORS, type FieldHandler } from '../field-handler.js';

const readFileId = (input: unknown): Checked<string> =>
  isUUID(input, 'loose') ? accept((input as string).toLowerCase()) : wrongType("a file's id");

export const media: FieldHandler = {
  schema: { type: 'string', format: 'uuid' },
  read: readFileId,
  references: 'files',
  rules: [],
  operators: EQUALITY_OPERATORS,
  readFilter: (text) => readFileId(text.trim()),
};
