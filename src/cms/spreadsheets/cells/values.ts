import type { ValueType } from '../../../shared/field-types.js';
import type { ValueField } from '../../content-types/content-type.model.js';
import { accept, refuse, wrongType, type Checked } from '../../fields/checked.js';
import { parseJsonBody } from '../../platform/http/body/json-body.js';
import { textOf, type Cell, type Value } from '../files/sheet.js';
import { readDate, readDateTime, type DateOrder } from './dates.js';
import { readNumber, type DecimalMark } from './numbers.js';

/** What settles the spellings that are ambiguous. */
export interface Conventions {
  decimal?: DecimalMark;
  date_order?: DateOrder;
  time_zone?: string;
}

type Reader = (cell: Cell, conventions: Conventions) => Checked<unknown>;

/** Spreadsheets cut longer text off without a word. */
const LONGEST_CELL = 32_767;
const ERROR_VALUE = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$/;
const ROUNDED_CODE = /^\d[.,]\d+E\+\d\d$/;
const TRUE = /^(true|yes|y|1|x|on|wahr|ja|vrai|oui|verdadero|sí)$/i;
const FALSE = /^(false|no|n|0|off|falsch|nein|faux|non|falso)$/i;

const kindOf = (cell: Cell): string => (typeof cell === 'string' ? 'text' : cell.kind);
const trimmed = (cell: Cell): string => textOf(cell).trim();

export function readText(cell: Cell): Checked<string> {
  const text = trimmed(cell);
  const isRounded =
    kindOf(cell) === 'number' ? Math.abs(Number(text)) >= 1e15 : ROUNDED_CODE.test(text);
  if (!isRounded) return accept(text.replace(/\r\n?/g, '\n').normalize());
  return refuse(
    'invalid_value',
    'has lost digits, since the spreadsheet took it for a number: format the column as text',
  );
}

const number: Reader = (cell, { decimal }) =>
  kindOf(cell) === 'number' ? accept(Number(textOf(cell))) : readNumber(trimmed(cell), decimal);

const json: Reader = (cell) => {
  try {
    // As the one item of a list, any value gets the checks of a request's body.
    const items = parseJsonBody(Buffer.from(`[${textOf(cell)}]`), 'application/json') as unknown[];
    return items.length === 1 ? accept(items[0]) : wrongType('JSON');
  } catch {
    return wrongType('JSON');
  }
};

const READERS: Record<ValueType, Reader> = {
  text: readText,
  // Spaces at the start of Markdown have a meaning.
  rich_text: (cell) => accept(textOf(cell).replace(/\r\n?/g, '\n').normalize()),
  email: readText,
  url: readText,
  uid: readText,
  media: readText,
  number,
  integer: number,
  boolean(cell) {
    const text = trimmed(cell);
    return TRUE.test(text) || FALSE.test(text)
      ? accept(TRUE.test(text))
      : wrongType('true or false');
  },
  date: (cell, { date_order }) => readDate(trimmed(cell), date_order),
  datetime: (cell, { date_order, time_zone }) => readDateTime(trimmed(cell), date_order, time_zone),
  json,
  component: json,
  blocks: json,
};

/** Turns a cell that isn't blank into what a request would send. The type's rules come later. */
export function readCell(
  field: ValueField,
  cell: Cell,
  conventions: Conventions,
): Checked<unknown> {
  const fault = faultOf(cell);
  if (fault) return fault;
  const read = READERS[field.field_type];
  if (!field.multiple || read === json) return read(cell, conventions);
  if (trimmed(cell).startsWith('[')) return json(cell, conventions);
  // A comma can be part of a number or a date.
  const items = itemsOf(cell, read === readText).map((item) => read(item, conventions));
  const values = items.flatMap((item) => (item.kind === 'accepted' ? [item.value] : []));
  return items.find((item) => item.kind === 'refused') ?? accept(values);
}

/** The cells that name the targets of a `many_to_many`. */
export function readList(cell: Cell): Checked<Cell[]> {
  if (!trimmed(cell).startsWith('[')) return accept(itemsOf(cell, true));
  const list = json(cell, {});
  if (list.kind === 'refused') return list;
  return accept(
    (list.value as unknown[]).map((item) =>
      typeof item === 'string' ? item : JSON.stringify(item),
    ),
  );
}

/** Commas separate the items only if no semicolon, bar or line break does. */
function itemsOf(cell: Cell, atCommas: boolean): Cell[] {
  if (typeof cell !== 'string') return [cell];
  const items = cell.split(atCommas && !/[;|\n]/.test(cell) ? ',' : /[;|\n]/);
  return items.filter((item) => item.trim() !== '');
}

function faultOf(cell: Cell): Checked<never> | undefined {
  if (kindOf(cell) === 'error' || ERROR_VALUE.test(trimmed(cell))) {
    return refuse('invalid_value', "is a spreadsheet's error, and no value");
  }
  if (textOf(cell).length !== LONGEST_CELL) return undefined;
  return refuse(
    'invalid_value',
    `seems cut off, at the ${LONGEST_CELL} characters that a spreadsheet's cell holds`,
  );
}

/** A stored value as an export writes it. Lists and objects are JSON. */
export function toValue(value: unknown, isJson = false): Value {
  if (value === undefined || value === null) return '';
  if (isJson) return JSON.stringify(value);
  if (typeof value === 'object')
    return Array.isArray(value) && value.length === 0 ? '' : JSON.stringify(value);
  return value as Value;
}
