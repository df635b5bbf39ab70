import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { S3, S3ServiceException, type GetObjectRequest } from '@aws-sdk/client-s3';
import type { BlobStore, ByteRange } from './blob-store.js';

/** A download holds its socket for as long as its reader takes, so none may wait for another's. */
const AGENT = { maxSockets: Infinity };

/** As many as the SDK makes of a request that it can send again by itself. */
const PUT_ATTEMPTS = 3;

const ignore = (): void => undefined;
/** Callers log what is thrown. Without a logger, the SDK writes to the console as well. */
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Blobs as the objects of a bucket. The region, endpoint and credentials are the SDK's to find. */
export class S3Store implements BlobStore {
  readonly stagingFolder = tmpdir();
  private readonly s3: S3;

  constructor(
    private readonly bucket: string,
    private readonly prefix: string,
  ) {
    const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3, AWS_REGION } = process.env;
    const isElsewhere = [AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3].some(Boolean);
    this.s3 = new S3({
      // Other servers seldom have a host name for each bucket, or a region.
      ...(isElsewhere && { forcePathStyle: true, region: AWS_REGION ?? 'us-east-1' }),
      // Nor do they all take the trailing checksums that are the SDK's default.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      logger: SILENT,
      requestHandler: {
        connectionTimeout: 5000,
        socketTimeout: 30_000,
        httpAgent: AGENT,
        httpsAgent: AGENT,
      },
    });
  }

  /** One request, so a crash leaves no parts of a multipart upload to be paid for. */
  async put(key: string, path: string): Promise<void> {
    // MD5 is the one checksum that S3, R2 and Google all check. Object Lock requires it.
    const md5 = createHash('md5');
    await pipeline(createReadStream(path), md5);
    const request = {
      ...this.object(key),
      ContentLength: (await stat(path)).size,
      ContentMD5: md5.digest('base64'),
    };
    // The SDK can't send a stream twice, so it never retries this request.
    for (let attempt = 1; ; attempt++) {
      const body = createReadStream(path);
      try {
        await this.s3.putObject({ ...request, Body: body });
        return;
      } catch (error) {
        if (attempt === PUT_ATTEMPTS || !isTransient(error)) throw error;
      } finally {
        body.destroy();
      }
      await sleep(100 * 2 ** attempt * (1 + Math.random()));
    }
  }

  async read(key: string, range?: ByteRange): Promise<Readable | undefined> {
    const request = { ...this.object(key), Range: range && `bytes=${range.start}-${range.end}` };
    const response = await this.s3.getObject(request).catch(unlessMissing);
    if (!response) return undefined;
    const body = response.Body as Readable;
    const chunks = this.resuming(body, { ...request, IfMatch: response.ETag }, range);
    return Readable.from(chunks, { objectMode: false }).once('close', () => body.destroy());
  }

  async sizeOf(key: string): Promise<number | undefined> {
    return (await this.s3.headObject(this.object(key)).catch(unlessMissing))?.ContentLength;
  }

  /** Google Cloud Storage responds 404 for a missing key, where S3 and R2 respond 204. */
  async remove(key: string): Promise<void> {
    await this.s3.deleteObject(this.object(key)).catch(unlessMissing);
  }

  onApplicationShutdown(): void {
    this.s3.destroy();
  }

  /** Either side closes a connection that a paused reader leaves idle, so the rest is asked for again. */
  private async *resuming(
    body: Readable,
    request: GetObjectRequest,
    range?: ByteRange,
  ): AsyncIterable<Buffer> {
    let offset = range?.start ?? 0;
    for (let resumedAt = -1; ; resumedAt = offset) {
      try {
        for await (const chunk of body as AsyncIterable<Buffer>) {
          offset += chunk.length;
          yield chunk;
        }
        return;
      } catch (error) {
        if (offset === resumedAt) throw error;
      }
      const rest = { ...request, Range: `bytes=${offset}-${range?.end ?? ''}` };
      body = (await this.s3.getObject(rest)).Body as Readable;
    }
  }

  private object(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + key };
  }
}

/** A missing bucket is a 404 too, and must not pass for a missing key. */
function unlessMissing(error: unknown): undefined {
  if (['NoSuchKey', 'NotFound'].includes((error as Error).name)) return undefined;
  throw error;
}

/** Throttling, a server's fault, a broken connection, or bytes that changed on the way. */
function isTransient(error: unknown): boolean {
  if (!(error instanceof S3ServiceException)) return true;
  const status = error.$metadata.httpStatusCode ?? 500;
  const isNamed = ['RequestTimeout', 'BadDigest'].includes(error.name);
  return isNamed || status >= 500 || status === 408 || status === 429;
}
