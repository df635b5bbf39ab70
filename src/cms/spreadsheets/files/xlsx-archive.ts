import { Parser } from 'htmlparser2';
import { openPromise, type Entry, type ZipFile } from 'yauzl';
import { messageOf } from '../../platform/errors/boot.error.js';
import { Yielder } from '../../platform/yielder.js';
import { MAX_ROW_BYTES, UnreadableFile, rowTooLong } from './sheet.js';

const MIB = 2 ** 20;
export const MAX_INFLATED_BYTES = 2048 * MIB;
const MAX_PARTS = 10_000;
const MAX_DEPTH = 64;

export type Attributes = Partial<Record<string, string>>;

/** Elements come by their local names, since writers differ in their prefixes. */
export interface XmlHandler {
  open(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
}

export const inflatesTooFar = (what: string, bytes: number): UnreadableFile =>
  new UnreadableFile(`${what} inflates to more than ${bytes / MIB} MiB: split it`);

/** The XML parts of a workbook, read as streams. None inflates past the size that it declares. */
export class XlsxArchive {
  private constructor(
    private readonly zip: ZipFile,
    private readonly parts: Map<string, Entry>,
  ) {}

  static async open(path: string): Promise<XlsxArchive> {
    const zip = await openPromise(path, { autoClose: false }).catch(damaged);
    try {
      if (zip.entryCount > MAX_PARTS) throw new Error(`it has more than ${MAX_PARTS} parts`);
      const parts = new Map<string, Entry>();
      let bytes = 0;
      for await (const entry of zip.eachEntry()) {
        parts.set(entry.fileName.toLowerCase(), entry);
        bytes += entry.uncompressedSize;
      }
      if (bytes > MAX_INFLATED_BYTES) throw inflatesTooFar('the workbook', MAX_INFLATED_BYTES);
      return new XlsxArchive(zip, parts);
    } catch (error) {
      zip.close();
      return damaged(error);
    }
  }

  /** Undefined if there is no such part. */
  sizeOf(part: string): number | undefined {
    return this.parts.get(part.toLowerCase())?.uncompressedSize;
  }

  /** Reads a part whole, if it is there. */
  async read(part: string, mostBytes: number, handler: XmlHandler): Promise<void> {
    const size = this.sizeOf(part);
    if (size === undefined) return;
    if (size > mostBytes) throw inflatesTooFar(`the workbook's ${part}`, mostBytes);
    const chunks = this.stream(part, handler);
    const yielder = new Yielder();
    while (!(await chunks.next()).done) await yielder.yieldIfDue();
  }

  /** Pauses after each chunk, and gives its length. */
  async *stream(part: string, handler: XmlHandler): AsyncGenerator<number> {
    let depth = 0;
    let sinceTag = 0;
    const parser = new Parser(
      {
        onopentag(name, attributes): void {
          if (++depth > MAX_DEPTH) throw new Error('its XML nests too deep');
          sinceTag = 0;
          handler.open(localName(name), attributes);
        },
        ontext: (text): void => handler.text?.(text),
        onclosetag(name): void {
          depth--;
          handler.close?.(localName(name));
        },
      },
      { xmlMode: true },
    );
    try {
      const entry = this.parts.get(part.toLowerCase());
      if (!entry) throw new Error(`it lacks ${part}`);
      const bytes = await this.zip.openReadStreamPromise(entry);
      for await (const text of bytes.setEncoding('utf8') as AsyncIterable<string>) {
        if ((sinceTag += text.length) > MAX_ROW_BYTES) throw rowTooLong();
        parser.write(text);
        yield text.length;
      }
      if (depth > 0) throw new Error(`${part} is cut off`);
    } catch (error) {
      damaged(error);
    }
  }

  close(): void {
    this.zip.close();
  }
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

function damaged(error: unknown): never {
  if (error instanceof UnreadableFile) throw error;
  throw new UnreadableFile(`the workbook is cut off or damaged: ${messageOf(error)}`);
}
