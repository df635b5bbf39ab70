/** Overwrites `length` bytes at `start` with `fill`, which is Latin-1 and repeats as needed. */
export type Patch = readonly [start: number, length: number, fill: string];

/** Its message completes "The file can't be public: …". */
export class CannotClean extends Error {}

/** The bytes that are being searched: a file, or something unpacked from one. */
export interface Scan {
  /** Gives fewer bytes at the end of the file, and none outside it. */
  read(start: number, length: number): Promise<Buffer>;
  /** As Latin-1, up to where `end` matches or the file ends. */
  readUntil(start: number, end: RegExp): Promise<string>;
  /** The patches for bytes that were decoded from this file. */
  search(inner: Buffer): Promise<Patch[]>;
  /** Refuses the file if the compressed stream at `start` holds a position. */
  checkCompressed(start: number, format: 'deflate' | 'zlib' | 'gzip'): Promise<void>;
}

/**
 * One way in which a position is written. It is found by its signature, wherever in a file that is,
 * so thumbnails, a motion photo's video and the pictures in a PDF need no code of their own.
 */
export interface Finder {
  /** A global pattern over Latin-1 text. A match has at most 1,000 characters. */
  readonly signature: RegExp;
  /** `start` is the match's offset in the file. */
  inspect(scan: Scan, start: number, match: RegExpExecArray): Patch[] | Promise<Patch[]>;
}

/** Changes `chunk`, which is the part of the file that begins at `offset`. */
export function applyPatches(chunk: Buffer, patches: readonly Patch[], offset = 0): Buffer {
  for (const [start, length, fill] of patches) {
    const from = Math.max(start, offset);
    const to = Math.min(start + length, offset + chunk.length);
    if (from >= to) continue;
    const phase = (from - start) % fill.length;
    chunk.fill(fill.slice(phase) + fill.slice(0, phase), from - offset, to - offset, 'latin1');
  }
  return chunk;
}

export const cannotRemove = (): Error =>
  new CannotClean("it holds a position that can't be removed");

export const cannotLookInside = (): Error =>
  new CannotClean(
    'its format or password keeps it from being checked for a position. Use JPEG, MP4, or an unprotected PDF or ZIP',
  );
