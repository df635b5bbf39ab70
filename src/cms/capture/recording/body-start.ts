import { isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import type { BodyState } from '../capture.dto.js';

export const MAX_BODY_BYTES = 64 * 1024;

export interface KeptBody {
  readonly text: string;
  readonly state: BodyState;
}

export const OMITTED: KeptBody = { text: '', state: 'omitted' };

/** Collects as much of a body as a capture keeps. */
export class BodyStart {
  private readonly chunks: Uint8Array[] = [];
  private room = MAX_BODY_BYTES;
  private isCut = false;

  add(chunk: string | Uint8Array | undefined): this {
    if (chunk === undefined || this.isCut) return this;
    // A character takes a byte at least, so this much of a text is enough to fill the room.
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk.slice(0, this.room + 1)) : chunk;
    this.isCut = bytes.length > this.room;
    // A copy, since a part would keep the whole alive, and a stream may use its buffer again.
    this.chunks.push(Buffer.from(bytes.subarray(0, this.room)));
    this.room -= bytes.length;
    return this;
  }

  /** What to store of it, once `redact` has been over its text. */
  kept(redact: (text: string) => string): KeptBody {
    const bytes = Buffer.concat(this.chunks);
    // The decoder holds back a character that the cut has split.
    const text = this.isCut ? new StringDecoder().write(bytes) : bytes.toString();
    const decoded = this.isCut ? bytes.subarray(0, Buffer.byteLength(text)) : bytes;
    if (!isUtf8(decoded) || bytes.includes(0)) return OMITTED;

    const redacted = redact(text);
    if (redacted !== text) return { text: redacted, state: 'redacted' };
    return { text, state: this.isCut ? 'cut' : 'whole' };
  }
}
