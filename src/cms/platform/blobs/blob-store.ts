import type { Readable } from 'node:stream';

/** Both ends are included, as in HTTP. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** Bytes under keys, which are paths that the server makes up. A blob is there whole or not at all. */
export abstract class BlobStore {
  /** The local folder from which {@link put} takes a file most cheaply. It may not exist yet. */
  abstract readonly stagingFolder: string;

  /** Resolves once the blob would survive a power cut. The file at `path` may be gone by then. */
  abstract put(key: string, path: string): Promise<void>;

  /** Undefined if there is no such blob. */
  abstract read(key: string, range?: ByteRange): Promise<Readable | undefined>;

  /** In bytes. Undefined if there is no such blob. */
  abstract sizeOf(key: string): Promise<number | undefined>;

  /** A blob that isn't there counts as removed. */
  abstract remove(key: string): Promise<void>;
}
