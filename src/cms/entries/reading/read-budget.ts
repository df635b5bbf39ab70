import { Injectable } from '@nestjs/common';
import { FairSemaphore, type Release } from '../../platform/admission/fair-semaphore.js';
import type { Reserve } from '../storage/batches.js';

const NAME = 'pages being built';
/** What the reads that are under way may hold between them. */
const SHARED_BYTES = 32 * 2 ** 20;
/** A read this small never waits. */
const SMALL_BYTES = 256 * 1024;

class OverBudget extends Error {}

/**
 * Bounds the memory of the pages that are being put together. A read learns its size as it goes,
 * and reads that waited while holding a part could wait for each other. So a read that doesn't fit
 * lets go of what it has, and starts again in a queue that is served one at a time.
 */
@Injectable()
export class ReadBudget {
  private readonly bytes = new FairSemaphore({ name: NAME, capacity: SHARED_BYTES });
  private readonly overflow = new FairSemaphore({ name: NAME, capacity: 1 });

  /** `read` may run twice, so it must not write. */
  async run<T>(tenantId: string, read: (reserve: Reserve) => Promise<T>): Promise<T> {
    const held: Release[] = [];
    let own = 0;
    try {
      return await read((bytes) => {
        own += bytes;
        const fits = this.bytes.hasRoom(tenantId) && this.bytes.inUse + bytes <= SHARED_BYTES;
        if (own > SMALL_BYTES && !fits) throw new OverBudget();
        held.push(this.bytes.take(tenantId, bytes));
      });
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
    } finally {
      for (const release of held) release();
    }
    return this.overflow.run(tenantId, () => read(() => undefined));
  }
}
