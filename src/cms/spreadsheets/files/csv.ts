import { createReadStream } from 'node:fs';
import { finished } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import { stringify, type Options } from 'csv-stringify/sync';
import { MAX_COLUMNS, MAX_ROW_BYTES, UnreadableFile } from './sheet.js';
import { assertRowAllowed, isBlank, rowTooLong } from './sheet.js';
import type { Row, SheetFile, Value } from './sheet.js';

const SEPARATORS = [',', ';', '\t'];

/** Text that a spreadsheet would run, perhaps behind apostrophes of its own. An export adds one. */
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])/;

/** A spreadsheet that expects another separator takes no notice of the quotes, and starts a cell here. */
const INNER_FORMULA = /(?<=[;\t\r\n])'*[ "]*[=+\-@＝＋－＠]/g;

export function openCsv(path: string, encoding: string): SheetFile {
  const sheets = SEPARATORS.map((delimiter) => ({ rows: () => rowsOf(path, encoding, delimiter) }));
  return { isWorkbook: false, sheets, close: () => undefined };
}

async function* rowsOf(path: string, encoding: string, delimiter: string): AsyncGenerator<Row> {
  const rows: Row[] = [];
  let number = 0;
  const parser = parse({
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    max_record_size: MAX_ROW_BYTES,
    ignore_last_delimiters: MAX_COLUMNS,
    // A stream that fails drops the records that it holds, and the header may be among them.
    on_record: (cells: string[]) => {
      number++;
      if (!cells.every(isBlank)) rows.push({ number, cells: cells.map(unescaped) });
      return null;
    },
  });
  const ended = finished(parser.resume()).catch((error: unknown) => error);
  for await (const text of decoded(path, encoding)) {
    const failure = await new Promise((resolve) => parser.write(text, resolve));
    assertRowAllowed(number);
    yield* rows.splice(0);
    if (failure) throw unreadable(failure, number + 1);
  }
  parser.end();
  const failure = await ended;
  yield* rows;
  if (failure) throw unreadable(failure, number + 1);
}

async function* decoded(path: string, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (bytes?: Buffer): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new UnreadableFile(
        `the file is neither XLSX nor text in ${decoder.encoding}: save it as "CSV UTF-8", ` +
          'or send its encoding, as in encoding=windows-1252',
      );
    }
  };
  for await (const bytes of createReadStream(path)) yield decode(bytes as Buffer);
  yield decode();
}

function unreadable(error: unknown, row: number): unknown {
  if (!(error instanceof CsvError)) return error;
  if (error.code === 'CSV_MAX_RECORD_SIZE') return rowTooLong(row);
  const fault = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'is never closed' : 'has text after it';
  return new UnreadableFile(`a quote in this row ${fault}: write a quote inside a cell as ""`, row);
}

function escaped(text: string): string {
  const inner = text.replace(INNER_FORMULA, "'$&");
  return FORMULA.test(inner) ? `'${inner}` : inner;
}

function unescaped(text: string): string {
  if (!text.includes("'")) return text;
  const withoutApostrophe = (formula: string): string => formula.replace(/^'/, '');
  return (FORMULA.test(text) ? withoutApostrophe(text) : text).replace(
    INNER_FORMULA,
    withoutApostrophe,
  );
}

const WRITING: Options = {
  record_delimiter: 'windows',
  quoted_match: /^\s|\s$|[\r\n;\t]/,
  cast: {
    string: escaped,
    boolean: String,
    // 1.234 could be read as a thousand, and 1.2340 can't.
    number: (number) => String(number).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, '$&0'),
  },
};

/** The byte order mark tells Excel that it is UTF-8. */
export async function* writeCsv(pages: AsyncIterable<Value[][]>): AsyncGenerator<string> {
  yield '\uFEFF';
  for await (const rows of pages) yield stringify(rows, WRITING);
}
