import { scopeOf, type ScopedKey, type StoredAnswer } from '../ports/model.js';
import { SECRET_ID_LENGTH, type Keyring } from './keyring.js';

/** Lower-case names; a repeated header appears once for each value. */
export type HeaderLines = readonly (readonly [name: string, value: string])[];

export interface AnswerContent {
  readonly headers: HeaderLines;
  readonly body: Buffer;
}

/** What a route answered. Without content, only the fact that it did is kept. */
export interface Answer {
  readonly status: number;
  readonly content?: AnswerContent;
}

export type DecodedAnswer =
  | { readonly kind: 'kept'; readonly content: AnswerContent; readonly secret: boolean }
  | { readonly kind: 'not_kept'; readonly secret: boolean }
  | { readonly kind: 'unreadable' };

const VERSION = 1;
const KEPT = 1;
const SEALED = 2;
const SECRET = 4;
const PREAMBLE_BYTES = 2;
const LENGTH_BYTES = 4;

/**
 * Turns answers into the payload that stores and ledgers keep, and back:
 *
 *     payload = version (1 byte), flags (1 byte), nothing | content | secret's id, sealed content
 *     content = length of the header lines (4 bytes), `name:value\n` lines in Latin-1, body
 */
export class AnswerCodec {
  constructor(
    private readonly keyring: Keyring,
    private readonly sealAll: boolean,
  ) {}

  encode(id: ScopedKey, { status, content }: Answer, secret: boolean): StoredAnswer {
    const flags = secret ? SECRET : 0;
    const { sealer } = this.keyring;
    if (content && !secret && !this.sealAll) {
      const payload = pack(content, PREAMBLE_BYTES);
      payload.set([VERSION, KEPT]);
      return { status, payload };
    }
    if (!content || !sealer) return { status, payload: Buffer.of(VERSION, flags) };
    const preamble = Buffer.of(VERSION, flags | KEPT | SEALED);
    const sealed = sealer.seal(pack(content, 0), binding(id, status, preamble));
    return { status, payload: Buffer.concat([preamble, Buffer.from(sealer.id), sealed]) };
  }

  decode(id: ScopedKey, { status, payload }: StoredAnswer): DecodedAnswer {
    // A store that has no room for an answer keeps only its status.
    if (payload.length === 0) return { kind: 'not_kept', secret: false };
    const flags = payload[1];
    if (payload[0] !== VERSION || flags === undefined) return { kind: 'unreadable' };
    const secret = (flags & SECRET) !== 0;
    if (!(flags & KEPT)) return { kind: 'not_kept', secret };
    const packed =
      flags & SEALED ? this.open(id, status, payload) : payload.subarray(PREAMBLE_BYTES);
    const content = packed && unpack(packed);
    return content ? { kind: 'kept', content, secret } : { kind: 'unreadable' };
  }

  private open(id: ScopedKey, status: number, payload: Buffer): Buffer | undefined {
    const sealedStart = PREAMBLE_BYTES + SECRET_ID_LENGTH;
    const boundTo = binding(id, status, payload.subarray(0, PREAMBLE_BYTES));
    return this.keyring
      .secretWithId(payload.toString('latin1', PREAMBLE_BYTES, sealedStart))
      ?.open(payload.subarray(sealedStart), boundTo);
  }
}

/** What a sealed answer can't be parted from, so that it can't be moved to another's key. */
function binding(id: ScopedKey, status: number, preamble: Buffer): Buffer {
  return Buffer.concat([preamble, Buffer.from(`${status}${scopeOf(id)}`)]);
}

/** Leaves `start` bytes free in front, to spare the body a second copy. */
function pack({ headers, body }: AnswerContent, start: number): Buffer {
  let lines = '';
  for (const [name, value] of headers) lines += `${name}:${value}\n`;
  const packed = Buffer.allocUnsafe(start + LENGTH_BYTES + lines.length + body.length);
  const linesStart = packed.writeUInt32BE(lines.length, start);
  packed.write(lines, linesStart, 'latin1');
  packed.set(body, linesStart + lines.length);
  return packed;
}

function unpack(packed: Buffer): AnswerContent | undefined {
  if (packed.length < LENGTH_BYTES) return undefined;
  const bodyStart = LENGTH_BYTES + packed.readUInt32BE(0);
  if (bodyStart > packed.length) return undefined;
  const lines = packed.toString('latin1', LENGTH_BYTES, bodyStart).split('\n');
  lines.pop();
  const headers = lines.map((line) => {
    const colon = line.indexOf(':');
    return [line.slice(0, colon), line.slice(colon + 1)] as const;
  });
  return { headers, body: packed.subarray(bodyStart) };
}
