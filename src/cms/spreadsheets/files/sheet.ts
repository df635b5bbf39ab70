import { UnprocessableEntityException } from '@nestjs/common';

const MIB = 2 ** 20;

export const MAX_FILE_BYTES = 512 * MIB;
/** Empty rows count too. A workbook's sheet has at most 1,048,576. */
export const MAX_ROWS = 2_000_000;
export const MAX_COLUMNS = 16_384;
/** Twice the largest entry, for quoting and markup. */
export const MAX_ROW_BYTES = 16 * MIB;

/** A workbook knows a cell's type, so its numbers and dates are never ambiguous. */
export interface TypedCell {
  kind: 'number' | 'date' | 'error';
  /** A number as JavaScript writes it, or a date with any time as `2030-01-31 09:30:00`. */
  text: string;
}

export type Cell = string | TypedCell;

/** A row that has a value. `number` counts from 1, as a spreadsheet shows it. */
export interface Row {
  number: number;
  cells: Cell[];
}

export interface Sheet {
  name?: string;
  /** Each call reads from the start. */
  rows(): AsyncIterable<Row>;
  /** Once the rows have been read: the lowest cells that are merged across rows. */
  merged?: { range: string; lastRow: number };
}

export interface SheetFile {
  isWorkbook: boolean;
  /** A workbook's sheets, or a CSV file read with each separator. */
  sheets: Sheet[];
  close(): void;
}

/** What an export writes. Text stays text. */
export type Value = string | number | boolean;

/** The file as a whole, or one row of it, can't be read. */
export class UnreadableFile extends UnprocessableEntityException {
  constructor(
    message: string,
    readonly row?: number,
  ) {
    super(message);
  }
}

export const textOf = (cell: Cell = ''): string => (typeof cell === 'string' ? cell : cell.text);

export const isBlank = (cell?: Cell): boolean => textOf(cell).trim() === '';

export function assertRowAllowed(number: number): void {
  if (number > MAX_ROWS) {
    throw new UnreadableFile(`the file has more than ${MAX_ROWS} rows: split it`);
  }
}

export const rowTooLong = (row?: number): UnreadableFile =>
  new UnreadableFile(`a row is longer than ${MAX_ROW_BYTES / MIB} MiB`, row);

/** `A` for 0, and `AA` for 26. */
export function columnLetters(index: number): string {
  const last = String.fromCharCode(65 + (index % 26));
  return index < 26 ? last : columnLetters(Math.floor(index / 26) - 1) + last;
}
