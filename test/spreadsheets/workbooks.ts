import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';

interface Parts {
  /** Each sheet's rows as XML, by its name. */
  sheets: Record<string, string>;
  strings?: string[];
  /** The format of each style after the first: a built-in one's id, or a code. */
  formats?: (number | string)[];
  properties?: string;
  afterRows?: string;
}

export const text = (value: string) => `<c t="inlineStr"><is><t>${value}</t></is></c>`;
export const number = (value: number, style = 0) => `<c s="${style}"><v>${value}</v></c>`;
export const shared = (index: number) => `<c t="s"><v>${index}</v></c>`;
export const row = (...cells: string[]) => `<row>${cells.join('')}</row>`;
export const textRow = (...values: string[]) => row(...values.map(text));

/** A workbook whose sheets come before the parts that describe them, as some programs write it. */
export function workbook({
  sheets,
  strings = [],
  formats = [],
  properties = '',
  afterRows = '',
}: Parts) {
  const zip = new ZipFile();
  const add = (name: string, xml: string) => zip.addBuffer(Buffer.from(xml), `xl/${name}`);
  const names = Object.keys(sheets);
  for (const [at, name] of names.entries()) {
    add(
      `s${at}.xml`,
      `<x:worksheet><x:sheetData>${sheets[name]}</x:sheetData>${afterRows}</x:worksheet>`,
    );
  }
  add('strings.xml', `<sst>${strings.map((item) => `<si>${item}</si>`).join('')}</sst>`);
  const ids = formats.map((format, at) => (typeof format === 'number' ? format : 200 + at));
  const codes = formats.map(
    (format, at) => `<numFmt numFmtId="${200 + at}" formatCode='${format}'/>`,
  );
  const styles = [0, ...ids].map((id) => `<xf numFmtId="${id}"/>`);
  add(
    'styles.xml',
    `<s>${codes.join('')}<cellStyleXfs><xf/></cellStyleXfs><cellXfs>${styles.join('')}</cellXfs></s>`,
  );
  const tabs = names.map((name, at) => `<sheet name="${name}" r:id="r${at}"/>`);
  add('workbook.xml', `<workbook><workbookPr ${properties}/>${tabs.join('')}</workbook>`);
  const relations = [
    ...names.map((_, at) => `<R Id="r${at}" Type="x/worksheet" Target="/xl/s${at}.xml"/>`),
    '<R Id="a" Type="x/sharedStrings" Target="strings.xml"/><R Id="b" Type="x/styles" Target="styles.xml"/>',
  ];
  add('_rels/workbook.xml.rels', `<Rs>${relations.join('')}</Rs>`);
  zip.end();
  return buffer(zip.outputStream);
}

/** The same workbook, whose directory says that its first part inflates to this size. */
export function declaring(bytes: number, archive: Buffer) {
  archive.writeUInt32LE(bytes, archive.indexOf('PK\x01\x02', 0, 'latin1') + 24);
  return archive;
}
