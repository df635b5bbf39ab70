import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '../../platform/admission/fair-semaphore.js';
import type { Size } from '../media.dto.js';
import { MediaStorage, SharedWork } from '../storage/media-storage.js';
import { Staging } from '../storage/staging.js';
import { Images } from './images.js';

/** Makes a size when it is first asked for, and keeps it beside the original. */
@Injectable()
export class SizedImages {
  /** A request waits for a slot before its original is copied to the disk. */
  private readonly slots = new FairSemaphore({ name: 'resizes', capacity: 2 });
  private readonly resizes = new SharedWork<number>();

  constructor(
    private readonly storage: MediaStorage,
    private readonly staging: Staging,
    private readonly images: Images,
  ) {}

  /** Gives its length in bytes once it is in the storage. */
  ensure(tenantId: string, id: string, size: Size): Promise<number> {
    return this.resizes.run(
      `${id}/${size}`,
      async () => (await this.storage.lengthOf(id, size)) ?? this.make(tenantId, id, size),
    );
  }

  private async make(tenantId: string, id: string, size: Size): Promise<number> {
    const sized = await this.slots.run(tenantId, () =>
      this.storage.withLocalCopy(id, (path) => this.images.resize(tenantId, path, size)),
    );
    await this.staging.with([sized], (path) => this.storage.put(path, id, size));
    return sized.length;
  }
}
