import type { OutgoingHttpHeaders } from 'node:http';
import { Readable, Transform, type TransformCallback } from 'node:stream';
import { ForbiddenException, HttpException, HttpStatus, Injectable } from '@nestjs/common';
import type { Response } from 'express';
import type { ByteRange } from '../../platform/blobs/blob-store.js';
import { namesTag, REVALIDATE } from '../../platform/http/conditional-read.js';
import { hasNoSizes } from '../images/images.js';
import { SizedImages } from '../images/sized-images.js';
import type { Size } from '../media.dto.js';
import { Redactions, type Redaction } from '../positions/redactions.js';
import { applyPatches, type Patch } from '../positions/scan.js';
import type { StoredFile } from '../records/media.repository.js';
import { MediaStorage } from '../storage/media-storage.js';

export interface Download extends StoredFile {
  readonly size?: Size;
  /** Anyone may get this response, so it holds no position and a cache may keep it. */
  readonly isPublic: boolean;
}

/** Responds with a file's bytes, or with as few of them as the request needs. */
@Injectable()
export class FileSender {
  constructor(
    private readonly storage: MediaStorage,
    private readonly sized: SizedImages,
    private readonly redactions: Redactions,
  ) {}

  async send(response: Response, download: Download): Promise<void> {
    const { tenantId, file, size, isPublic } = download;
    const { req: request } = response;
    if (size && !file.has_sizes) throw hasNoSizes(file, size);
    const redaction = await this.redactionOf(download);
    // A cache that holds the original must not be told that its copy is still good.
    const variant = size ?? (redaction && `public${redaction.format}`);
    const etag = `"${file.sha256}${variant ? `-${variant}` : ''}"`;
    if (namesTag(request.headers['if-none-match'], etag)) {
      allowReuse(response, isPublic, etag).status(HttpStatus.NOT_MODIFIED).end();
      return;
    }

    const length = size ? await this.sized.ensure(tenantId, file.id, size) : file.size;
    // HTTP defines ranges for GET alone.
    const isHead = request.method === 'HEAD';
    const range = isHead ? undefined : rangeOf(response, length, etag);
    const content = isHead ? Readable.from([]) : await this.storage.read(file.id, size, range);
    const status = range ? HttpStatus.PARTIAL_CONTENT : HttpStatus.OK;
    allowReuse(response, isPublic, etag).writeHead(status, {
      ...(size
        ? safetyHeaders('image/webp', file.filename.replace(/(\.\w+)?$/, '.webp'))
        : safetyHeaders(file.content_type, file.filename)),
      'Accept-Ranges': 'bytes',
      'Content-Length': range ? range.end - range.start + 1 : length,
      ...(range && { 'Content-Range': `bytes ${range.start}-${range.end}/${length}` }),
    });
    await copy(content, response, redaction?.patches ?? [], range?.start ?? 0);
  }

  /** Undefined if the stored bytes are sent as they are. A size has no metadata. */
  private async redactionOf(download: Download): Promise<Redaction | undefined> {
    if (!download.isPublic || download.size) return undefined;
    const redaction = await this.redactions.ofStored(download);
    if (redaction.refusal) {
      const advice = 'Editors can get it with ?original=true';
      throw new ForbiddenException(`this file can't be public: ${redaction.refusal}. ${advice}`);
    }
    return redaction.patches.length > 0 ? redaction : undefined;
  }
}

/**
 * Whichever side fails, both are closed, and the client sees a response that is too short.
 * `pipeline` would put so many listeners on the response that Node warns of a leak.
 */
async function copy(
  content: Readable,
  response: Response,
  patches: readonly Patch[],
  offset: number,
): Promise<void> {
  if (response.destroyed) return void content.destroy();
  const closed = new Promise((resolve) => response.once('close', resolve));
  const transform = (chunk: Buffer, _encoding: string, done: TransformCallback): void => {
    applyPatches(chunk, patches, offset);
    offset += chunk.length;
    done(null, chunk);
  };
  const source = patches.length > 0 ? content.pipe(new Transform({ transform })) : content;
  content.on('error', () => response.destroy());
  source.pipe(response);
  await closed;
  content.destroy();
}

/** A cache must ask each time, so a file that has become private is served from none. */
function allowReuse(response: Response, isPublic: boolean, etag: string): Response {
  response.setHeader('ETag', etag);
  if (!isPublic) return response.setHeader('Cache-Control', 'private, no-store');
  response.removeHeader('X-Frame-Options');
  response.setHeader('Cross-Origin-Resource-Policy', 'cross-origin');
  return response.setHeader('Cache-Control', `public, ${REVALIDATE}`);
}

/** Undefined for the whole, which HTTP allows as the response to several ranges or a malformed one. */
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

/** What a browser shows without running any of it. */
const INLINE = /^(image\/(?!.*xml)|audio\/|video\/|application\/pdf$)/;

/** A browser wraps such a file in a page of its own, which must be able to load it. */
const INLINE_POLICY =
  "default-src 'none'; img-src 'self'; media-src 'self'; object-src 'self'; style-src 'unsafe-inline'";
const DOWNLOAD_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox";

/** Keeps uploaded bytes from running on our origin. `nosniff` is on every response already. */
function safetyHeaders(contentType: string, filename: string): OutgoingHttpHeaders {
  const isInline = INLINE.test(contentType);
  return {
    'Content-Type': contentType === 'text/plain' ? 'text/plain; charset=utf-8' : contentType,
    'Content-Disposition': `${isInline ? 'inline' : 'attachment'}; ${nameParameters(filename)}`,
    'Content-Security-Policy': isInline ? INLINE_POLICY : DOWNLOAD_POLICY,
  };
}

/** RFC 6266: the name in UTF-8, after one in ASCII for clients such as curl. */
function nameParameters(filename: string): string {
  const ascii = filename.replace(/[^ -~]|["%\\]/gu, '_');
  const encoded = encodeURIComponent(filename).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `filename="${ascii}"; filename*=UTF-8''${encoded}`;
}
