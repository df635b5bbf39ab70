import { Injectable } from '@nestjs/common';
import { isBelongsTo, type ContentType } from '../../content-types/content-type.model.js';
import { FairSemaphore, type Release } from '../../platform/admission/fair-semaphore.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { MAX_PAGE_MIB, type Reserve } from '../storage/batches.js';

const NAME = 'pages being built';
/** What the reads that are under way may hold between them. */
const SHARED_BYTES = 32 * 2 ** 20;
/** A read this small never waits. */
const SMALL_BYTES = 256 * 1024;

/** The entries and files that one response may pull in. Each `belongs_to` id in them counts too. */
export const MAX_ITEMS = 100_000;
/** About what an entry takes besides its data, and what each of its `belongs_to` fields adds. */
const BYTES_PER_ENTRY = 256;
const BYTES_PER_ID = 48;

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

/** Bounds what one response pulls in, before it is read: each level can multiply it by a thousand. */
export class PopulatedSize {
  private items = 0;
  private bytes = 0;

  /** @param parameter The query parameter that a refusal names. */
  constructor(
    private readonly parameter: string,
    private readonly reserve: Reserve,
  ) {}

  /** Throws if so many more would be too many. */
  assertRoomFor(items: number): void {
    if (this.items + items > MAX_ITEMS)
      throw this.refusal(`${MAX_ITEMS.toLocaleString('en')} entries and files`);
  }

  addEntries(type: ContentType, count: number, dataBytes: number): void {
    const ids = type.fields.filter(isBelongsTo).length;
    this.add(count * (1 + ids), dataBytes + count * (BYTES_PER_ENTRY + BYTES_PER_ID * ids));
  }

  add(items: number, bytes: number): void {
    this.assertRoomFor(items);
    this.items += items;
    this.bytes += bytes;
    if (this.bytes > MAX_PAGE_MIB * 2 ** 20)
      throw this.refusal(`${MAX_PAGE_MIB} MiB of related entries`);
    this.reserve(bytes);
  }

  private refusal(limit: string): ValidationFailed {
    const message = `${this.parameter} asks for over ${limit}: use smaller pages or fewer paths`;
    return ValidationFailed.of(this.parameter, 'too_long', message);
  }
}
