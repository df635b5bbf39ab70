import { pipeline } from 'node:stream/promises';
import { HttpException, HttpStatus, Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { BlobStore, type ByteRange } from '../../platform/blobs/blob-store.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { namesTag, REVALIDATE } from '../../platform/http/conditional-read.js';
import { SizedImages } from '../images/sized-images.js';
import type { Size } from '../images/sizes.js';
import type { MediaDto } from '../media.dto.js';
import { fileNotFound } from '../media.service.js';
import { MediaRepository } from '../records/media.repository.js';
import { blobKeyOf } from '../storage/blob-keys.js';
import { bytesMissing, storageFailed } from '../storage/storage-failure.js';
import { safetyHeaders } from './safety-headers.js';

export interface Download {
  readonly tenantId: string;
  readonly file: MediaDto;
  readonly size?: Size;
}

/** Answers with a file's bytes, or with as few of them as the request needs. */
@Injectable()
export class FileSender {
  constructor(
    private readonly store: BlobStore,
    private readonly sized: SizedImages,
    private readonly media: MediaRepository,
  ) {}

  async send(response: Response, { tenantId, file, size }: Download): Promise<void> {
    const { req: request } = response;
    if (size && file.width === null) {
      const message = `size is for images, and this file is ${file.content_type}`;
      throw ValidationFailed.of('size', 'invalid_value', message);
    }
    const etag = `"${file.sha256}${size ? `-${size}` : ''}"`;
    if (namesTag(request.headers['if-none-match'], etag)) {
      allowReuse(response, file, etag).status(HttpStatus.NOT_MODIFIED).end();
      return;
    }

    const length = size ? await this.sized.ensure(tenantId, file.id, size) : file.size;
    if (length === undefined) return this.missing(file.id);
    const range = rangeOf(response, length, etag);
    const content =
      request.method === 'HEAD' ? [] : await this.read(file.id, blobKeyOf(file.id, size), range);
    allowReuse(response, file, etag).writeHead(range ? HttpStatus.PARTIAL_CONTENT : HttpStatus.OK, {
      ...(size
        ? safetyHeaders('image/webp', file.filename.replace(/(\.\w+)?$/, '.webp'))
        : safetyHeaders(file.content_type, file.filename)),
      'Accept-Ranges': 'bytes',
      'Content-Length': range ? range.end - range.start + 1 : length,
      ...(range && { 'Content-Range': `bytes ${range.start}-${range.end}/${length}` }),
    });
    // Whichever side fails, both are closed, and the client sees an answer that is too short.
    await pipeline(content, response).catch(() => undefined);
  }

  private async read(id: string, key: string, range?: ByteRange): Promise<AsyncIterable<Buffer>> {
    return (await this.store.read(key, range).catch(storageFailed)) ?? this.missing(id);
  }

  /** The file may have been deleted since its record was read. */
  private async missing(id: string): Promise<never> {
    if (await this.media.find(id)) bytesMissing(id);
    throw fileNotFound();
  }
}

/** A cache must ask each time, so a file that has become private is served from none. */
function allowReuse(response: Response, file: MediaDto, etag: string): Response {
  response.setHeader('ETag', etag);
  if (!file.public) return response.setHeader('Cache-Control', 'private, no-store');
  response.removeHeader('X-Frame-Options');
  response.setHeader('Cross-Origin-Resource-Policy', 'cross-origin');
  return response.setHeader('Cache-Control', `public, ${REVALIDATE}`);
}

/** Undefined for the whole, which HTTP allows as the answer to several ranges or a malformed one. */
function rangeOf(response: Response, length: number, etag: string): ByteRange | undefined {
  const { req: request } = response;
  const { range = '', 'if-range': held = etag } = request.headers;
  if (!range.startsWith('bytes=') || held !== etag || length === 0) return undefined;
  // A suffix that is longer than the file means all of it, which Express takes for none.
  if (Number(/^bytes=-(\d+)$/.exec(range)?.[1]) > length) return undefined;
  const ranges = request.range(length, { combine: true });
  if (ranges === -1) {
    response.setHeader('Content-Range', `bytes */${length}`);
    const reason = `the range is outside the file's ${length} bytes`;
    throw new HttpException(reason, HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE);
  }
  return Array.isArray(ranges) && ranges.length === 1 ? ranges[0] : undefined;
}
