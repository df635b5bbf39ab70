import { open } from 'node:fs/promises';
import { getBOMEncoding } from 'whatwg-encoding';
import { choices } from '../../entries/input/parameters.js';
import { Yielder } from '../../platform/yielder.js';
import { UnreadableFile, columnLetters, isBlank, textOf } from '../files/sheet.js';
import type { Row, Sheet, SheetFile } from '../files/sheet.js';
import { memberOf, type KnownHeaders, type Target } from './columns.js';
import type { ImportColumnDto, ImportErrorDto } from './import.dto.js';

/** How many rows with a value are searched for the header. */
const HEAD_ROWS = 30;
const MAX_SHEETS = 50;
const MAX_HEADERS = 1000;
const SAMPLE_ROWS = 5;
const SAMPLE_LENGTH = 100;
const BATCH_ROWS = 1000;
const BATCH_LENGTH = 2 ** 20;

export interface Column {
  index: number;
  /** No two columns have the same. */
  header: string;
  target?: Target;
}

/** A way to read the file: a sheet or a separator, and the row that would be the header. */
interface Candidate {
  sheet: Sheet;
  head: Row[];
  header?: Row;
  /** How many of the header's cells are known. */
  known: number;
  width: number;
  fault?: UnreadableFile;
}

/** The format goes by the first bytes, whatever the file's name. */
export async function openFile(path: string, encoding = 'utf-8'): Promise<SheetFile> {
  const file = await open(path);
  const { buffer: start } = await file.read(Buffer.alloc(4), 0, 4).finally(() => file.close());
  if (start.toString('latin1') === 'PK\x03\x04')
    return (await import('../files/xlsx-reader.js')).openXlsx(path);
  if (start.toString('hex') === 'd0cf11e0') {
    throw new UnreadableFile(
      'the workbook is an .xls file, or has a password: save it as XLSX without one',
    );
  }
  return (await import('../files/csv.js')).openCsv(path, getBOMEncoding(start) ?? encoding);
}

/** The part of a file that holds entries: a header, and the rows below it. */
export class Table {
  readonly columns: Column[] = [];
  private readonly sample: Row[];

  private constructor(
    readonly sheet: Sheet,
    /** In CSV every row has all its cells, so one that lacks some is cut off. */
    readonly hasWholeRows: boolean,
    private readonly header: Row,
    head: Row[],
    private readonly headers: KnownHeaders,
  ) {
    this.sample = head.filter(({ number }) => number > header.number).slice(0, SAMPLE_ROWS);
    const width = Math.max(...[header, ...this.sample].map(({ cells }) => cells.length));
    const taken = new Set<string>();
    for (let index = 0; index < width; index++) {
      const text = startOf(header.cells[index]).trim();
      if (!text && this.sample.every(({ cells }) => isBlank(cells[index]))) continue;
      if (taken.size === MAX_HEADERS)
        throw new UnreadableFile(`the file has more than ${MAX_HEADERS} columns`);
      const letters = columnLetters(index);
      const name = !text ? `Column ${letters}` : taken.has(text) ? `${text} (${letters})` : text;
      taken.add(name);
      this.columns.push({ index, header: name, target: headers.targetOf(name) });
    }
  }

  static async find(file: SheetFile, headers: KnownHeaders, sheetName?: string): Promise<Table> {
    const candidates: Candidate[] = [];
    for (const sheet of namedSheets(file, sheetName).slice(0, MAX_SHEETS)) {
      candidates.push(await candidateOf(sheet, headers));
    }
    const [best, next] = candidates.sort(byFit);
    // With a wrong separator, CSV that is well-formed may not seem so.
    const fault = file.isWorkbook ? candidates.find((each) => each.fault)?.fault : best?.fault;
    if (fault) throw fault;
    if (!best?.header) throw new UnreadableFile('the file is empty');
    if (file.isWorkbook && next && 2 * next.known > best.known) {
      const names = [best, next].map(({ sheet }) => JSON.stringify(sheet.name)).join(' and ');
      throw new UnreadableFile(`the sheets ${names} both fit: name one with sheet`);
    }
    return new Table(best.sheet, !file.isWorkbook, best.header, best.head, headers);
  }

  describe(): ImportColumnDto[] {
    return this.columns.map(({ index, header, target }) => ({
      header,
      field: target && target.kind !== 'ignored' ? target.name : null,
      is_known: target !== undefined,
      sample: this.sample.map(({ cells }) => startOf(cells[index])),
    }));
  }

  /** A column that is unknown is refused, since a misspelt header would otherwise lose its values. */
  headerErrors(): ImportErrorDto[] {
    const messages = this.headers.mappedHeaders
      .filter((header) => !this.columns.some((column) => column.header === header))
      .map((header) => `columns names ${JSON.stringify(header)}, which is no header of the file`);
    const headerByMember = new Map<string, string>();
    for (const { header, target } of this.columns) {
      if (!target) messages.push(this.headers.whyUnknown(header));
      if (!target || target.kind === 'ignored') continue;
      const other = headerByMember.get(memberOf(target));
      if (other)
        messages.push(
          `the columns ${JSON.stringify(other)} and ${JSON.stringify(header)} are both ${memberOf(target)}`,
        );
      headerByMember.set(memberOf(target), header);
    }
    if (messages.length === 0 && headerByMember.size === 0)
      messages.push('no column of the file is a field');
    return messages.map((message) => ({ row: this.header.number, field: 'columns', message }));
  }

  /** Reads the whole file once, so that one past a limit is refused before any row is checked. */
  async count(): Promise<{ total: number; lastRow: number }> {
    const count = { total: 0, lastRow: 0 };
    for await (const rows of this.batches()) {
      count.total += rows.length;
      count.lastRow = rows.at(-1)?.number ?? 0;
    }
    const { merged } = this.sheet;
    if (!merged || merged.lastRow <= this.header.number) return count;
    const message = `the cells ${merged.range.slice(0, 30)} are merged, so only the first row has their value: unmerge and fill them`;
    throw new UnreadableFile(message, merged.lastRow);
  }

  async *batches(afterRow = 0): AsyncGenerator<Row[]> {
    const yielder = new Yielder();
    let batch: Row[] = [];
    let length = 0;
    for await (const row of this.sheet.rows()) {
      const pause = yielder.yieldIfDue();
      if (pause) await pause;
      if (row.number <= Math.max(afterRow, this.header.number)) continue;
      batch.push(row);
      for (const cell of row.cells) length += 1 + textOf(cell).length;
      if (batch.length < BATCH_ROWS && length < BATCH_LENGTH) continue;
      yield batch;
      [batch, length] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  }
}

const startOf = (cell?: Row['cells'][number]): string =>
  textOf(cell).slice(0, SAMPLE_LENGTH).toWellFormed();

function namedSheets({ sheets, isWorkbook }: SheetFile, name?: string): Sheet[] {
  if (name === undefined || !isWorkbook) return sheets;
  const sheet = sheets.find((each) => each.name?.trim().toLowerCase() === name.toLowerCase());
  if (sheet) return [sheet];
  const names = choices(sheets.map((each) => JSON.stringify(each.name)));
  throw new UnreadableFile(`sheet names no sheet of the workbook: use ${names}`);
}

type Fit = Pick<Candidate, 'known' | 'width'>;

const byFit = (a: Fit, b: Fit): number => b.known - a.known || b.width - a.width;

/** The header is the row with the most known names and, among those, the first of the widest. */
async function candidateOf(sheet: Sheet, headers: KnownHeaders): Promise<Candidate> {
  const head: Row[] = [];
  let fault: UnreadableFile | undefined;
  try {
    for await (const { number, cells } of sheet.rows()) {
      // A copy, so that no long cell stays in memory.
      if (head.push({ number, cells: structuredClone(cells.map(startOf)) }) === HEAD_ROWS) break;
    }
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    fault = error;
  }
  const fits = head.map((header) => {
    const names = header.cells.filter((cell) => !isBlank(cell)).map((cell) => textOf(cell).trim());
    const known = new Set(names.slice(0, MAX_HEADERS).filter((name) => headers.targetOf(name)))
      .size;
    return { header, known, width: names.length };
  });
  return { sheet, head, fault, known: 0, width: 0, ...fits.sort(byFit)[0] };
}
