import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

export const UNKNOWN_TYPE = 'application/octet-stream';

const HEAD_BYTES = 4096;
// eslint-disable-next-line no-control-regex -- text has none of these
const BINARY = /[\0-\x08\x0e-\x1a]/;
/** A declaration, a doctype or a comment. */
const PROLOG = /<[?!][^<>]*>/g;
/** Any other signature in a text is chance: `BMW` starts as a bitmap does. */
const MAY_BE_TEXT = /^text\/|\/(xml|pdf|rtf|eps|postscript|stl|pgp-encrypted)$/;

/** What the bytes are, whatever their name or their sender says. */
export async function contentTypeOf(path: string): Promise<string> {
  const { fileTypeFromFile } = await import('file-type');
  // It throws at some archives that are cut short.
  const known = (await fileTypeFromFile(path).catch(() => undefined))?.mime;
  const text = textIn(await buffer(createReadStream(path, { end: HEAD_BYTES - 1 })));
  if (!text) return known ?? UNKNOWN_TYPE;
  if (/^\s*<svg[\s>]/.test(text.replace(PROLOG, ''))) return 'image/svg+xml';
  return known && MAY_BE_TEXT.test(known) ? known : 'text/plain';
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
