import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import type { Readable } from 'node:stream';
import { NoSuchKey, NotFound, S3 } from '@aws-sdk/client-s3';
import type { BlobStore, ByteRange } from './blob-store.js';

/** A download holds its socket for as long as its reader takes, so none may wait for another's. */
const AGENT = { maxSockets: Infinity };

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
    const file = await open(path);
    try {
      const { size } = await file.stat();
      const body = file.createReadStream();
      await this.s3.putObject({ ...this.object(key), Body: body, ContentLength: size });
    } finally {
      await file.close();
    }
  }

  async read(key: string, range?: ByteRange): Promise<Readable | undefined> {
    const request = { ...this.object(key), Range: range && `bytes=${range.start}-${range.end}` };
    return (await this.s3.getObject(request).catch(unlessMissing))?.Body as Readable | undefined;
  }

  async sizeOf(key: string): Promise<number | undefined> {
    return (await this.s3.headObject(this.object(key)).catch(unlessMissing))?.ContentLength;
  }

  async remove(key: string): Promise<void> {
    await this.s3.deleteObject(this.object(key));
  }

  onApplicationShutdown(): void {
    this.s3.destroy();
  }

  private object(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + key };
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof NoSuchKey || error instanceof NotFound) return undefined;
  throw error;
}
