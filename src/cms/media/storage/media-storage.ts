import type { Readable } from 'node:stream';
import { HttpException, HttpStatus, Injectable, Logger } from '@nestjs/common';
import { BlobStore, type ByteRange } from '../../platform/blobs/blob-store.js';
import { fileNotFound } from '../media-routes.js';
import { SIZE_NAMES, WIDTHS, type Size } from '../media.dto.js';
import { MediaRepository } from '../records/media.repository.js';
import { Staging, storageFailed } from './staging.js';

/** `v1` is the layout's version. An id starts with its time, so its end picks the folder. */
export function blobKeyOf(id: string, size?: Size): string {
  return `v1/${id.slice(-2)}/${id}${size ? `.${size}.webp` : ''}`;
}

/** The bytes of files and of their sizes, by the file's id. A failure is an HTTP error. */
@Injectable()
export class MediaStorage {
  private readonly logger = new Logger('Media');

  constructor(
    private readonly store: BlobStore,
    private readonly staging: Staging,
    private readonly media: MediaRepository,
  ) {}

  put(path: string, id: string, size?: Size): Promise<void> {
    return this.store.put(blobKeyOf(id, size), path).catch(storageFailed);
  }

  /** In bytes. Undefined if that size has not been made. */
  lengthOf(id: string, size: Size): Promise<number | undefined> {
    return this.store.sizeOf(blobKeyOf(id, size)).catch(storageFailed);
  }

  async read(id: string, size?: Size, range?: ByteRange): Promise<Readable> {
    const content = await this.store.read(blobKeyOf(id, size), range).catch(storageFailed);
    if (content) return content;
    // The file may have been deleted since its record was read.
    if (!(await this.media.find(id))) throw fileNotFound();
    // Bytes go missing when replicas don't share their storage, or a restore left them out.
    this.logger.error(`File ${id} has no bytes in the storage that MEDIA_URL names`);
    throw new HttpException("the file's bytes are missing", HttpStatus.INTERNAL_SERVER_ERROR);
  }

  /** The original is on the local disk while `use` runs. */
  async withLocalCopy<T>(id: string, use: (path: string) => Promise<T>): Promise<T> {
    const original = await this.read(id);
    return this.staging.with(original, use).finally(() => original.destroy());
  }

  /** Removes the original and its sizes. */
  async remove(id: string): Promise<void> {
    const keys = [undefined, ...SIZE_NAMES, ...WIDTHS].map((size) => blobKeyOf(id, size));
    await Promise.all(keys.map((key) => this.store.remove(key)));
  }
}

/** Callers who ask for the same thing at the same time share one run. */
export class SharedWork<T> {
  private readonly running = new Map<string, Promise<T>>();

  run(key: string, work: () => Promise<T>): Promise<T> {
    const result = this.running.get(key) ?? work().finally(() => this.running.delete(key));
    this.running.set(key, result);
    return result;
  }
}
