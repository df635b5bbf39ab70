import { open } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { constants, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import type { Staging } from '../storage/staging.js';
import { contentTypeOf } from '../upload/content-type.js';
import { ALL_FINDERS, MAX_BLOCK_BYTES, TEXT_FINDERS } from './finders.js';
import {
  CannotClean,
  cannotLookInside,
  cannotRemove,
  type Finder,
  type Patch,
  type Scan,
} from './scan.js';

const WINDOW_BYTES = 256 * 1024;
/** Windows overlap by the longest signature. */
const OVERLAP_BYTES = 1000;
/** A file may cost this many times its size in reads, and a little more, unpacking included. */
const WORK = { perByte: 20, base: 256 * 2 ** 20, perRead: 4096 };
const MAX_DEPTH = 4;
const MAX_PATCH_BYTES = 2 ** 20;

const TEXT = /^text\/|[/+]xml$/;
/** These survive a patch. Other formats may have checksums, so a position in one is a refusal. */
const PATCHABLE = /^(image|text|video|audio)\/(?!ogg)|\/(pdf|xml)$/;
/** Raw photos and old video formats keep positions in makers' own ways. The rest are archives. */
const OPAQUE =
  /^image\/x-(canon|nikon|sony|adobe|olympus|panasonic|fujifilm)|^video\/(?!mp4|quicktime|3gpp|x-m4v|webm|(x-)?matroska|ogg)|^application\/(x-(7z|rar|xz|bzip2|lz|compress|ace|arj)|zstd|mxf|vnd\.ms-(asf|cab))/;
// eslint-disable-next-line no-control-regex -- signatures are bytes
const BIG_TIFF = /^(II\+\0\x08\0|MM\0\+\0\x08)/;

const UNPACKERS = { deflate: createInflateRaw, zlib: createInflate, gzip: createGunzip };

type Read = (start: number, length: number) => Promise<Buffer>;

/** Finds the bytes of a file that tell where it was made. Memory doesn't grow with the file. */
export class PositionSearch {
  private workLeft = WORK.base;

  constructor(private readonly staging: Staging) {}

  /** The patches that remove every position, or a {@link CannotClean}. */
  async inFile(path: string, depth = 0): Promise<Patch[]> {
    const type = await contentTypeOf(path);
    const file = await open(path);
    try {
      const { size } = await file.stat();
      if (depth === 0) this.workLeft += WORK.perByte * size;
      const scan = this.scanOf(size, depth, async (start, length) => {
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, start);
        return buffer.subarray(0, bytesRead);
      });
      const head = (await scan.read(0, 8)).toString('latin1');
      if (OPAQUE.test(type) || BIG_TIFF.test(head)) throw cannotLookInside();
      if (type === 'application/gzip') await scan.checkCompressed(0, 'gzip');
      const patches = await findAll(scan, TEXT.test(type) ? TEXT_FINDERS : ALL_FINDERS);
      if (patches.length > 0 && (depth > 0 || !PATCHABLE.test(type))) {
        throw cannotRemove();
      }
      return patches;
    } finally {
      await file.close();
    }
  }

  private scanOf(size: number, depth: number, readBytes: Read): Scan {
    if (depth > MAX_DEPTH) throw tooMuch();
    const read: Read = async (start, wanted) => {
      const length = start < 0 ? 0 : Math.max(0, Math.min(wanted, size - start));
      this.spend(length + WORK.perRead);
      return length === 0 ? Buffer.alloc(0) : readBytes(start, length);
    };
    return {
      read,
      readUntil: (start, end) => readUntil(read, start, end),
      search: (inner) => this.inBuffer(inner, depth + 1),
      checkCompressed: async (start, format) => {
        const path = await this.staging.write(this.unpack(read, start, format));
        await this.inFile(path, depth + 1).finally(() => this.staging.discard(path));
      },
    };
  }

  private async inBuffer(bytes: Buffer, depth: number): Promise<Patch[]> {
    if (bytes.length === 0) return [];
    // A read gives a copy, since a finder may change it. Waiting lets other requests run.
    const read: Read = (start, length) =>
      setImmediate(Buffer.from(bytes.subarray(start, start + length)));
    return findAll(this.scanOf(bytes.length, depth, read), ALL_FINDERS);
  }

  /** A compressed stream knows its own end. */
  private async *unpack(
    read: Read,
    start: number,
    format: keyof typeof UNPACKERS,
  ): AsyncIterable<Buffer> {
    const unpacker = UNPACKERS[format]({ finishFlush: constants.Z_SYNC_FLUSH });
    const packed = Readable.from(chunksOf(read, start), { objectMode: false });
    packed.on('error', (error) => unpacker.destroy(error));
    try {
      for await (const chunk of packed.pipe(unpacker) as AsyncIterable<Buffer>) {
        this.spend(chunk.length);
        yield chunk;
      }
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code?.startsWith('Z_') ? cannotLookInside() : error;
    } finally {
      packed.destroy();
    }
  }

  private spend(bytes: number): void {
    if ((this.workLeft -= bytes) < 0) throw tooMuch();
  }
}

async function findAll(scan: Scan, finders: Finder[]): Promise<Patch[]> {
  const found = new Map(finders.map((finder) => [finder, [] as Patch[]]));
  let patchBytes = 0;
  for (let offset = 0; ; offset += WINDOW_BYTES) {
    const window = (await scan.read(offset, WINDOW_BYTES + OVERLAP_BYTES)).toString('latin1');
    for (const [finder, patches] of found) {
      for (const match of window.matchAll(finder.signature)) {
        if (match.index >= WINDOW_BYTES) break;
        for (const patch of await finder.inspect(scan, offset + match.index, match)) {
          if ((patchBytes += 24 + patch[2].length) > MAX_PATCH_BYTES) throw tooMuch();
          patches.push(patch);
        }
      }
    }
    // Where patches overlap, that of the later finder wins.
    if (window.length <= WINDOW_BYTES) return [...found.values()].flat();
  }
}

async function readUntil(read: Read, start: number, end: RegExp): Promise<string> {
  for (let length = 8192; length <= MAX_BLOCK_BYTES; length *= 4) {
    const text = (await read(start, length)).toString('latin1');
    const found = text.search(end);
    if (found >= 0) return text.slice(0, found);
    if (text.length < length) return text;
  }
  throw tooMuch();
}

async function* chunksOf(read: Read, start: number): AsyncIterable<Buffer> {
  for (let chunk; (chunk = await read(start, 16_384)).length > 0; start += chunk.length)
    yield chunk;
}

const tooMuch = (): Error => new CannotClean('it holds too much to check for a position');
