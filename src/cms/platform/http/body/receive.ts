import { finished } from 'node:stream';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import {
  BadRequestException,
  RequestTimeoutException,
  UnsupportedMediaTypeException,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { messageOf } from '../../errors/boot.error.js';
import type { SizeLimit } from './size-limit.js';

export interface ReceiveOptions {
  readonly limit: SizeLimit;
  readonly stallMs: number;
  /** Counts a chunk against a budget, or gives the refusal. */
  readonly charge: (bytes: number) => Error | undefined;
}

export const cutShort = (): Error =>
  new BadRequestException('the request ended before its body was complete');

/** The body as it was sent. A refusal comes at once, and what is sent after it is thrown away. */
export function receive(
  request: Request,
  response: Response,
  options: ReceiveOptions,
): Promise<Buffer> {
  const { limit, stallMs, charge } = options;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;

    const end = (refusal?: Error): void => {
      stopWatching();
      request.off('data', collect);
      if (refusal) reject(refusal);
      else resolve(Buffer.concat(chunks));
    };
    const collect = (chunk: Buffer): void => {
      size += chunk.length;
      const refusal = size > limit.bytes ? limit.refusal() : charge(chunk.length);
      if (refusal) end(refusal);
      else chunks.push(chunk);
    };

    const stopWatching = watchArrival(request, response, stallMs, end);
    request.on('data', collect);
  });
}

/** Asks for the body, and tells when it has ended, been cut off or stalled. Gives a way to stop. */
export function watchArrival(
  request: Request,
  response: Response,
  stallMs: number,
  onEnd: (refusal?: Error) => void,
): () => void {
  const stall = (): void => {
    response.shouldKeepAlive = false;
    const reason = `nothing more of the request body came for ${stallMs} ms (STALL_TIMEOUT)`;
    onEnd(new RequestTimeoutException(reason));
  };
  const stopWaiting = finished(request, (error) => onEnd(error ? cutShort() : undefined));
  if (!request.complete) request.setTimeout(stallMs, stall);
  // Node has already refused every other expectation.
  if (request.headers.expect && request.httpVersion === '1.1') response.writeContinue();
  return () => {
    stopWaiting();
    request.off('timeout', stall);
  };
}

type Inflate = (bytes: Buffer, options: zlib.ZlibOptions, done: zlib.CompressCallback) => void;

const INFLATERS = new Map<string, Inflate | undefined>([
  ['gzip', zlib.gunzip],
  ['deflate', zlib.inflate],
  ['br', zlib.brotliDecompress],
  // From Node 22.15 on.
  ['zstd', (zlib as { zstdDecompress?: Inflate }).zstdDecompress],
]);

type Decompress = (bytes: Buffer) => Promise<Buffer>;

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
