import { posix } from 'node:path';
import { MAX_COLUMNS, MAX_ROW_BYTES, UnreadableFile } from './sheet.js';
import { assertRowAllowed, isBlank, rowTooLong, textOf } from './sheet.js';
import type { Cell, Row, Sheet, SheetFile } from './sheet.js';
import { MAX_INFLATED_BYTES, XlsxArchive, inflatesTooFar } from './xlsx-archive.js';
import type { Attributes, XmlHandler } from './xlsx-archive.js';

const MIB = 2 ** 20;
const MAX_SHARED_TEXT_BYTES = 256 * MIB;
/** Of the parts that only describe the workbook. */
const MAX_PART_BYTES = 16 * MIB;

const DAY_MS = 86_400_000;
const EPOCHS = { 1900: Date.UTC(1899, 11, 30), 1904: Date.UTC(1904, 0, 1) };
/** The ids of the built-in formats that show dates or times, the East Asian ones included. */
const DATE_FORMAT_ID = /^(1[4-9]|2[0-27-9]|3[0-6]|4[5-7]|5[0-8])$/;

/** How a cell's style shows its number: as a date, or with at least this many digits. */
type NumberStyle = 'date' | number;

interface Workbook {
  archive: XlsxArchive;
  sharedText: (index: number) => string | undefined;
  styles: NumberStyle[];
  epoch: number;
}

export async function openXlsx(path: string): Promise<SheetFile> {
  const archive = await XlsxArchive.open(path);
  try {
    return { isWorkbook: true, sheets: await sheetsOf(archive), close: () => archive.close() };
  } catch (error) {
    archive.close();
    throw error;
  }
}

/** The visible sheets, in the order of their tabs. */
async function sheetsOf(archive: XlsxArchive): Promise<Sheet[]> {
  const tabs: Attributes[] = [];
  let epoch = EPOCHS[1900];
  await archive.read('xl/workbook.xml', MAX_PART_BYTES, {
    open(name, attributes) {
      if (name === 'sheet' && (attributes.state ?? 'visible') === 'visible') tabs.push(attributes);
      if (name === 'workbookPr' && /^(1|true)$/.test(attributes.date1904 ?? ''))
        epoch = EPOCHS[1904];
    },
  });
  if (tabs.length === 0) {
    throw new UnreadableFile(
      'the file is an archive, but no XLSX workbook: save it as XLSX or CSV',
    );
  }
  // A part is known by its id or, if there is only one of its type, by that.
  const parts = new Map<string | undefined, string>();
  await archive.read('xl/_rels/workbook.xml.rels', MAX_PART_BYTES, {
    open(_name, { Id, Type = '', Target = '' }) {
      const part = posix.resolve('/xl', Target).slice(1);
      parts.set(Id, part).set(posix.basename(Type), part);
    },
  });
  const sharedText = await readSharedText(archive, parts.get('sharedStrings') ?? '');
  const styles = await readStyles(archive, parts.get('styles') ?? '');
  return tabs.map((tab) => {
    const [, id] = Object.entries(tab).find(([name]) => name.endsWith(':id')) ?? [];
    return new Worksheet(tab.name, parts.get(id) ?? '', { archive, sharedText, styles, epoch });
  });
}

/** Gathers the text of a value or of a string's runs, without a formula or a phonetic guide. */
class TextCollector {
  private text?: string;
  private isInText = false;
  private isPhonetic = false;

  open(name: string): void {
    if (name === 'rPh') this.isPhonetic = true;
    this.isInText = (name === 'v' || name === 't') && !this.isPhonetic;
  }

  add(text: string): void {
    if (this.isInText) this.text = (this.text ?? '') + text;
  }

  close(name: string): void {
    if (name === 'rPh') this.isPhonetic = false;
    this.isInText = false;
  }

  /** XML has no control characters, so a workbook spells them as `_x000D_`. */
  take(): string {
    const { text = '' } = this;
    this.text = undefined;
    return text.replace(/_x([\da-fA-F]{4})_/g, (_, hex: string) =>
      String.fromCharCode(parseInt(hex, 16)),
    );
  }
}

/** The texts lie in one buffer, since as strings they would take several times their size. */
async function readSharedText(archive: XlsxArchive, part: string): Promise<Workbook['sharedText']> {
  const bytes = Buffer.allocUnsafe(Math.min(archive.sizeOf(part) ?? 0, MAX_SHARED_TEXT_BYTES));
  // No item's XML is shorter than `<si/>`.
  const starts = new Uint32Array(Math.floor(bytes.length / 5) + 2);
  let count = 0;
  const collector = new TextCollector();
  await archive.read(part, MAX_SHARED_TEXT_BYTES, {
    open: (name) => collector.open(name),
    text: (text) => collector.add(text),
    close(name) {
      collector.close(name);
      if (name !== 'si') return;
      const start = starts[count++] ?? 0;
      starts[count] = start + bytes.write(collector.take(), start);
    },
  });
  return (index) =>
    index < count ? bytes.toString('utf8', starts[index], starts[index + 1]) : undefined;
}

async function readStyles(archive: XlsxArchive, part: string): Promise<NumberStyle[]> {
  const formats = new Map<string, NumberStyle>();
  const styles: NumberStyle[] = [];
  let isOfCells = false;
  await archive.read(part, MAX_PART_BYTES, {
    open(name, { numFmtId = '0', formatCode = '' }) {
      if (name === 'numFmt') formats.set(numFmtId, styleOf(formatCode));
      if (name === 'cellXfs') isOfCells = true;
      if (name !== 'xf' || !isOfCells) return;
      styles.push(formats.get(numFmtId) ?? (DATE_FORMAT_ID.test(numFmtId) ? 'date' : 0));
    },
    close: (name) => (isOfCells &&= name !== 'cellXfs'),
  });
  return styles;
}

function styleOf(format: string): NumberStyle {
  // Excel's own limit, past which the expression below would be slow.
  const placeholders = format.slice(0, 255).replace(/"[^"]*"|\[[^\]]*\]|[\\_*]./g, '');
  if (/[dmyhs]/i.test(placeholders)) return 'date';
  // A postcode such as 01234 is a number with the format 00000.
  return /^0+$/.test(placeholders) ? placeholders.length : 0;
}

class Worksheet implements Sheet {
  merged?: Sheet['merged'];

  constructor(
    readonly name: string | undefined,
    private readonly part: string,
    private readonly workbook: Workbook,
  ) {}

  async *rows(): AsyncGenerator<Row> {
    const reader = new RowReader(this.workbook);
    for await (const length of this.workbook.archive.stream(this.part, reader)) {
      reader.count(length);
      yield* reader.rows.splice(0);
    }
    this.merged = reader.merged;
  }
}

class RowReader implements XmlHandler {
  readonly rows: Row[] = [];
  merged?: Sheet['merged'];
  private readonly collector = new TextCollector();
  private row: Row = { number: 0, cells: [] };
  private cell: Attributes = {};
  private column = -1;
  private hasFormula = false;
  private rowsRead = 0;
  private rowLength = 0;
  private length = 0;

  constructor(private readonly workbook: Workbook) {}

  /** Shared text counts each time that it is used, since that is another way to inflate. */
  count(length: number): void {
    if ((this.rowLength += length) > MAX_ROW_BYTES) throw rowTooLong(this.row.number);
    if ((this.length += length) > MAX_INFLATED_BYTES)
      throw inflatesTooFar('the workbook', MAX_INFLATED_BYTES);
  }

  open(name: string, attributes: Attributes): void {
    this.collector.open(name);
    if (name === 'c') {
      this.cell = attributes;
      this.column = attributes.r ? columnIndex(attributes.r) : this.column + 1;
      this.hasFormula = false;
      if (this.column >= MAX_COLUMNS) throw new Error(`a row has more than ${MAX_COLUMNS} cells`);
    } else if (name === 'row') {
      const number = Number(attributes.r ?? this.row.number + 1);
      // An import that is resumed goes on after a row's number.
      if (!Number.isInteger(number) || number <= this.row.number)
        throw new Error('its rows are out of order');
      assertRowAllowed(Math.max(number, ++this.rowsRead));
      this.row = { number, cells: [] };
      this.column = -1;
      this.rowLength = 0;
    } else if (name === 'f') {
      this.hasFormula = true;
    } else if (name === 'mergeCell') {
      const range = attributes.ref ?? '';
      const [firstRow = 0, lastRow = 0] = range.match(/\d+/g)?.map(Number) ?? [];
      if (lastRow > Math.max(firstRow, this.merged?.lastRow ?? 0)) this.merged = { range, lastRow };
    }
  }

  text(text: string): void {
    this.collector.add(text);
  }

  close(name: string): void {
    this.collector.close(name);
    const { cells } = this.row;
    if (name === 'c') {
      const cell = this.toCell(this.collector.take());
      if (cell === '') return;
      if (this.cell.t === 's') this.count(textOf(cell).length);
      cells[this.column] = cell;
    } else if (name === 'row' && !cells.every(isBlank)) {
      this.count(cells.length);
      this.rows.push({
        number: this.row.number,
        cells: Array.from(cells, (cell?: Cell) => cell ?? ''),
      });
    }
  }

  private toCell(text: string): Cell {
    const { t: type = 'n', s: style } = this.cell;
    if (text === '') {
      const isUncalculated = this.hasFormula && type === 'n';
      return isUncalculated ? { kind: 'error', text: 'a formula that was never calculated' } : '';
    }
    switch (type) {
      case 's':
        return this.workbook.sharedText(Number(text)) ?? { kind: 'error', text: 'missing text' };
      case 'b':
        return String(text === '1' || text === 'true');
      case 'e':
        return { kind: 'error', text };
      case 'd':
        return { kind: 'date', text };
      case 'n':
        return this.toNumber(Number(text), this.workbook.styles[Number(style ?? 0)] ?? 0);
      default:
        return text;
    }
  }

  private toNumber(number: number, style: NumberStyle): Cell {
    if (!Number.isFinite(number)) return { kind: 'error', text: 'no number' };
    if (style !== 'date') {
      const digits = Number.isInteger(number) && number >= 0 ? style : 0;
      return { kind: 'number', text: String(number).padStart(digits, '0') };
    }
    const { epoch } = this.workbook;
    // Excel counts a 29 February 1900 that never was.
    const days = epoch === EPOCHS[1900] && number < 60 ? number + 1 : number;
    const time = new Date(epoch + Math.round(days * DAY_MS));
    if (!(time.getUTCFullYear() <= 9999)) return { kind: 'error', text: 'no date' };
    const [date = '', clock = ''] = time
      .toISOString()
      .replace(/(\.000)?Z$/, '')
      .split('T');
    if (number >= 0 && number < 1) return { kind: 'date', text: clock };
    return { kind: 'date', text: clock === '00:00:00' ? date : `${date} ${clock}` };
  }
}

/** 0 for `A1`. */
function columnIndex(reference: string): number {
  let index = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++)
    index = index * 26 + (reference.charCodeAt(at) & 31);
  return Math.max(index - 1, 0);
}
