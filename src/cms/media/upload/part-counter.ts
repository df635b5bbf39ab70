import { MIMEType } from 'node:util';

/** Counts a multipart body's parts by its boundaries, since busboy skips an unreadable one in silence. */
export class PartCounter {
  private readonly delimiter: Buffer;
  /** The body's latest bytes, in which a delimiter may have begun. The first has no line before it. */
  private tail: Buffer = Buffer.from('\r\n');
  private delimiters = 0;

  constructor(contentType: string) {
    const boundary = new MIMEType(contentType).params.get('boundary') ?? '';
    this.delimiter = Buffer.from(`\r\n--${boundary}`);
  }

  /** Once the body has ended. */
  get parts(): number {
    return this.delimiters - 1;
  }

  see(chunk: Buffer): void {
    const overlap = this.delimiter.length - 1;
    this.countIn(Buffer.concat([this.tail, chunk.subarray(0, overlap)]));
    this.countIn(chunk);
    this.tail = Buffer.concat([this.tail, chunk.subarray(-overlap)]).subarray(-overlap);
  }

  private countIn(bytes: Buffer): void {
    let at = -1;
    while ((at = bytes.indexOf(this.delimiter, at + 1)) !== -1) this.delimiters++;
  }
}
