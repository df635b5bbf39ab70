import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

export const UNKNOWN_TYPE = 'application/octet-stream';

const HEAD_BYTES = 4096;
// eslint-disable-next-line no-control-regex -- text has none of these
const BINARY = /[\0-\x08\x0e-\x1a]/;
/** A declaration, a doctype or a comment. */
const PROLOG = /<[?!][^<>]*>/g;

/** What the bytes are, whatever their name or their sender says. */
export async function contentTypeOf(path: string): Promise<string> {
  const { fileTypeFromFile } = await import('file-type');
  // It throws at some archives that are cut short.
  const known = (await fileTypeFromFile(path).catch(() => undefined))?.mime;
  if (known && known !== 'application/xml') return known;

  const text = textIn(await buffer(createReadStream(path, { end: HEAD_BYTES - 1 })));
  if (text && /^\s*<svg[\s>]/.test(text.replace(PROLOG, ''))) return 'image/svg+xml';
  return known ?? (text ? 'text/plain' : UNKNOWN_TYPE);
}

function textIn(head: Buffer): string | undefined {
  try {
    // As a stream, since the head may end inside a character.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(head, { stream: true });
    return BINARY.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}
