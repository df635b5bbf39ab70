import { Injectable } from '@nestjs/common';
import { BlobStore } from '../../platform/blobs/blob-store.js';
import { blobKeyOf } from '../storage/blob-keys.js';
import { Staging } from '../storage/staging.js';
import { storageFailed } from '../storage/storage-failure.js';
import { Images } from './images.js';
import type { Size } from './sizes.js';

/** Makes a size when it is first asked for, and keeps it beside the original. */
@Injectable()
export class SizedImages {
  private readonly pending = new Map<string, Promise<number | undefined>>();

  constructor(
    private readonly store: BlobStore,
    private readonly staging: Staging,
    private readonly images: Images,
  ) {}

  /**
   * Gives its length in bytes once it is in the store, or undefined if the original is not.
   * Callers who overlap share one resize.
   */
  ensure(tenantId: string, id: string, size: Size): Promise<number | undefined> {
    const key = blobKeyOf(id, size);
    let length = this.pending.get(key);
    if (!length) {
      length = this.findOrMake(tenantId, id, size).finally(() => this.pending.delete(key));
      this.pending.set(key, length);
    }
    return length;
  }

  private async findOrMake(tenantId: string, id: string, size: Size): Promise<number | undefined> {
    const key = blobKeyOf(id, size);
    const stored = await this.store.sizeOf(key).catch(storageFailed);
    if (stored !== undefined) return stored;

    const original = await this.store.read(blobKeyOf(id)).catch(storageFailed);
    if (!original) return undefined;
    const sized = await this.staged(original, (path) =>
      this.images.resize(tenantId, path, size),
    ).finally(() => original.destroy());
    await this.staged([sized], (path) => this.store.put(key, path).catch(storageFailed));
    return sized.length;
  }

  private async staged<T>(
    content: AsyncIterable<Buffer> | Buffer[],
    use: (path: string) => Promise<T>,
  ): Promise<T> {
    const path = await this.staging.write(content).catch(storageFailed);
    return use(path).finally(() => this.staging.discard(path));
  }
}
