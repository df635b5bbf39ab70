import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { BadRequestException, UnsupportedMediaTypeException } from '@nestjs/common';
import { messageOf } from '../../errors/boot.error.js';
import type { SizeLimit } from './size-limit.js';

type Inflate = (bytes: Buffer, options: zlib.ZlibOptions, done: zlib.CompressCallback) => void;

const INFLATERS = new Map<string, Inflate | undefined>([
  ['gzip', zlib.gunzip],
  ['deflate', zlib.inflate],
  ['br', zlib.brotliDecompress],
  // From Node 22.15 on.
  ['zstd', (zlib as { zstdDecompress?: Inflate }).zstdDecompress],
]);

export type Decompress = (bytes: Buffer) => Promise<Buffer>;

/** For a `Content-Encoding`; undefined if it names no compression. It stops at the limit. */
export function decompressorFor(header = '', limit: SizeLimit): Decompress | undefined {
  const encoding = header.toLowerCase();
  if (encoding === '' || encoding === 'identity') return undefined;
  const inflate = INFLATERS.get(encoding);
  if (!inflate) {
    throw new UnsupportedMediaTypeException(
      `the request body can't be read: unsupported content encoding "${encoding}"`,
    );
  }
  return async (bytes) => {
    try {
      return await promisify(inflate)(bytes, { maxOutputLength: limit.bytes });
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
        ? limit.refusal('the request body is too large: decompressed, it is')
        : new BadRequestException(`the request body can't be read: ${messageOf(error)}`);
    }
  };
}
