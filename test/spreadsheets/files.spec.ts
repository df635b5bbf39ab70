import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { readDate, readDateTime } from '../../src/cms/spreadsheets/cells/dates.js';
import { readNumber } from '../../src/cms/spreadsheets/cells/numbers.js';
import { writeCsv } from '../../src/cms/spreadsheets/files/csv.js';
import { textOf, type Row } from '../../src/cms/spreadsheets/files/sheet.js';
import { writeXlsx } from '../../src/cms/spreadsheets/files/xlsx-writer.js';
import { SeenValues } from '../../src/cms/spreadsheets/import/seen-values.js';
import { openFile } from '../../src/cms/spreadsheets/import/table.js';
import { declaring, number, row, shared, textRow, workbook } from './workbooks.js';

const folder = mkdtempSync(join(tmpdir(), 'onceward-sheets-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function cellsOf(content: Buffer | string | Promise<Buffer>, encoding?: string) {
  const path = join(folder, 'file');
  writeFileSync(path, await content);
  const file = await openFile(path, encoding);
  const rows: Row[] = [];
  try {
    for await (const each of file.sheets[0]!.rows()) rows.push(each);
  } finally {
    file.close();
  }
  return rows.map(({ cells }) => cells.map(textOf));
}

const outcome = (read: any) => (read.kind === 'accepted' ? read.value : read.reason);
const matching = (wanted: unknown) =>
  wanted instanceof RegExp ? expect.stringMatching(wanted) : wanted;

describe('a cell', () => {
  it.each([
    ['19,90', 19.9],
    ['1,234.5', 1234.5],
    ['1.234,5', 1234.5],
    ['1\u202f234,5', 1234.5],
    ["1'234.5", 1234.5],
    ['1,23,456', 123456],
    ['0,125', 0.125],
    ['1234.567', 1234.567],
    ['.5', 0.5],
    ['1.5E+03', 1500],
    ['１２', 12],
    ['−7', -7],
    ['($7.50)', -7.5],
    ['7-', -7],
    ['19,90 €', 19.9],
    ['1,234', /decimal=point for 1234, or decimal=comma for 1.234/],
    ['1.234', /ambiguous/],
    ['9007199254740993', /double would change/],
    ...['12%', '12 kg', '1,2,3', '1 2', 'NaN', '-', '$', '--1', '19€90', '50¢', '10²'].map(
      (text) => [text, /must be a number/],
    ),
  ] as [string, unknown][])('reads the number %s', (text, wanted) => {
    expect(outcome(readNumber(text))).toEqual(matching(wanted));
  });

  it('takes a decimal mark for what is ambiguous, and holds the other numbers to it', () => {
    const read = ['1,234', '1.234', '19.9'].map((text) => outcome(readNumber(text, 'comma')));
    expect(read).toEqual([1.234, 1234, 'must be a number with a decimal comma']);
  });

  it.each([
    ...[
      '2030/3/14',
      '14/03/2030',
      '3/14/2030',
      '14.3.2030',
      '14. 3. 2030',
      '14-Mar-2030',
      'March 14, 2030',
      '2030-03-14 00:00:00',
    ].map((text) => [text, '2030-03-14']),
    ['03.04.2030', '2030-04-03'],
    ['04/04/2030', '2030-04-04'],
    ['03/04/2030', /date_order=dmy for 2030-04-03, or date_order=mdy for 2030-03-04/],
    ['14/03/30', /two digits/],
    ['2030-03-14 09:30', /no time of day/],
    ...['47556', '20300314', '31/02/2030', '14 Mai 2030'].map((text) => [text, /must be a date/]),
  ] as [string, unknown][])('reads the date %s', (text, wanted) => {
    expect(outcome(readDate(text))).toEqual(matching(wanted));
  });

  it.each([
    ['2030-03-14 09:30:00.25+05:30', undefined, '2030-03-14T04:00:00.250Z'],
    ['3/14/2030 12:05 AM', 'UTC', '2030-03-14T00:05:00.000Z'],
    ['14.07.2030 9:30', 'Europe/Paris', '2030-07-14T07:30:00.000Z'],
    ['2030-01-14', 'America/St_Johns', '2030-01-14T03:30:00.000Z'],
    ['2030-03-14 09:30', undefined, /time_zone=/],
    ['2030-03-31 02:30', 'Europe/Paris', /is skipped/],
    ['2030-10-27 02:30', 'Europe/Paris', /comes twice/],
    ['2030-03-14 09:30 EST', 'UTC', /must be a time/],
  ])('reads the time %s in %s', (text, zone, wanted) => {
    expect(outcome(readDateTime(text, undefined, zone))).toEqual(matching(wanted));
  });
});

describe.each([
  ['CSV', writeCsv],
  ['XLSX', writeXlsx],
])('an export as %s', (_name, write) => {
  const written = (rows: any[][]) => buffer(Readable.from(write(Readable.from([rows]))));

  it('reads back as it was written', async () => {
    const piece = fc.constantFrom(
      ...'=+-@\'",; \t\r\n<&a漢😀\x01\uFFFF',
      '_x0041_',
      '_x0041',
      '&amp;',
    );
    const cell = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(''));
    const rows = fc.sample(fc.tuple(cell, cell, fc.constant('end')), { seed: 1, numRuns: 5000 });
    expect(await cellsOf(written(rows))).toEqual(rows);
  });

  it('fails if its entries do, so that it is not taken for whole', async () => {
    async function* pages() {
      yield [['a']];
      throw new Error('the database is away');
    }
    await expect(buffer(Readable.from(write(pages())))).rejects.toThrow('is away');
  });
});

describe('a workbook', () => {
  it('gives dates in both systems, padded codes, and text without its phonetic guide', async () => {
    const parts = {
      sheets: {
        A: row(
          number(47556, 1),
          number(47556.395833333336, 2),
          number(1234, 3),
          number(2.5, 4),
          shared(0),
        ),
      },
      formats: [14, 'dd.mm.yyyy hh:mm', '00000', '[Red]0.0" days"'],
      strings: ['<r><t>東</t></r><r><t>京</t></r><rPh><t>とうきょう</t></rPh>'],
    };
    expect(await cellsOf(workbook(parts))).toEqual([
      ['2030-03-14', '2030-03-14 09:30:00', '01234', '2.5', '東京'],
    ]);
    expect((await cellsOf(workbook({ ...parts, properties: 'date1904="1"' })))[0]![0]).toBe(
      '2034-03-15',
    );
  });

  const one = (rows: string, strings?: string[]) => workbook({ sheets: { A: rows }, strings });
  it.each([
    [
      'declares a huge size',
      async () => declaring(3e9, await one('')),
      /inflates to more than 2048 MiB/,
    ],
    [
      'inflates past its declared size',
      async () => declaring(99, await one(' '.repeat(1e6))),
      /damaged/,
    ],
    ['is padded without end', () => one(' '.repeat(2e7)), /row is longer than 16 MiB/],
    [
      'repeats a shared text',
      () => one(row(shared(0).repeat(999)), [`<t>${'x'.repeat(1e6)}</t>`]),
      /longer than/,
    ],
    ['nests without end', () => one('<a>'.repeat(1e5)), /nests too deep/],
    ['has too many rows', () => one('<row r="2000001"/>'), /more than 2000000 rows/],
    ['has too many columns', () => one('<row><c r="ZZZZZZ1"/></row>'), /more than 16384 cells/],
    ['is cut off', async () => (await one(textRow('a'))).subarray(0, 200), /cut off/],
    ['is an .xls file', () => Buffer.from('d0cf11e0a1b11ae1', 'hex'), /save it as XLSX/],
  ])('is refused if it %s', async (_what, make, cause) => {
    await expect(cellsOf(make())).rejects.toThrow(cause);
  });
});

it('reads CSV by its byte order mark or its named encoding, and never guesses one', async () => {
  expect(await cellsOf(Buffer.from('\uFEFFé,€', 'utf16le'))).toEqual([['é', '€']]);
  const western = Buffer.from([0xe9, 0x2c, 0x80]);
  expect(await cellsOf(western, 'windows-1252')).toEqual([['é', '€']]);
  await expect(cellsOf(western)).rejects.toThrow('encoding=windows-1252');
});

it('knows the row of every value that it has seen, as its table grows', () => {
  const seen = new SeenValues();
  const rows = Array.from({ length: 5000 }, (_, at) => at + 1);
  expect(rows.filter((each) => seen.add(`v${each}`, each))).toEqual([]);
  expect(rows.map((each) => seen.add(`v${each}`, 9999))).toEqual(rows);
});

it('a CSV export has no formula at whichever separator it is split, and reads back as it was', async () => {
  const text = fc.string({ unit: fc.constantFrom(...`=+@;\t\n'" a`), maxLength: 8 });
  const texts = fc.sample(text, { seed: 1, numRuns: 2000 });
  const rows = texts.map((each) => ['a', `${each}z`]);
  const csv = await buffer(Readable.from(writeCsv(Readable.from([rows]))));
  expect(csv.toString().match(/(?:,"? *|[;\t\n][ "]*)[=+@]/g)).toBeNull();
  expect(await cellsOf(csv)).toEqual(rows);
});
