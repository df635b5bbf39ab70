import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { Parser } from 'htmlparser2';
import { decode } from 'whatwg-encoding';

export const UNKNOWN_TYPE = 'application/octet-stream';

const HEAD_BYTES = 64 * 1024;
// eslint-disable-next-line no-control-regex -- text has none of these
const BINARY = /[\0-\x08\x0e-\x19]/;
/** Any other signature in a text is chance: `BMW` starts as a bitmap does, and UTF-16 as an MP3. */
const MAY_BE_TEXT = /^text\/|\/(xml|pdf|rtf|eps|postscript|stl|pgp-encrypted)$/;

export function headOf(path: string): Promise<Buffer> {
  return buffer(createReadStream(path, { end: HEAD_BYTES - 1 }));
}

/** What the bytes are, whatever their name or their sender says. */
export async function contentTypeOf(path: string): Promise<string> {
  const { fileTypeFromFile } = await import('file-type');
  // It throws at some archives that are cut short.
  const known = (await fileTypeFromFile(path).catch(() => undefined))?.mime;
  const text = decode(await headOf(path), 'UTF-8');
  if (!text || BINARY.test(text)) return known ?? UNKNOWN_TYPE;
  if (/^(\w+:)?svg$/.test(rootElementOf(text))) return 'image/svg+xml';
  return known && MAY_BE_TEXT.test(known) ? known : 'text/plain';
}

function rootElementOf(text: string): string {
  if (!text.trimStart().startsWith('<')) return '';
  let root: string | undefined;
  const onopentagname = (name: string): void => void (root ??= name);
  new Parser({ onopentagname }, { xmlMode: true }).end(text);
  return root ?? '';
}
