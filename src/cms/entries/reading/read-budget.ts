import { Injectable } from '@nestjs/common';
import type { Reserve } from '../storage/page-size.js';

/** What the reads that are under way may hold between them. */
const SHARED_BYTES = 32 * 2 ** 20;
/** A read this small never waits. */
const SMALL_BYTES = 256 * 1024;

class OverBudget extends Error {}

/**
 * Bounds the memory of the pages that are being put together. A read that doesn't fit the budget
 * lets go of what it has, and starts again in a line that is served one at a time, tenants in turn.
 */
@Injectable()
export class ReadBudget {
  private reserved = 0;
  private lastInLine: Promise<unknown> = Promise.resolve();
  private readonly lastOfTenant = new Map<string, Promise<unknown>>();

  /** `read` may run twice, so it must not write. */
  async run<T>(tenantId: string, read: (reserve: Reserve) => Promise<T>): Promise<T> {
    let own = 0;
    try {
      return await read((bytes) => {
        own += bytes;
        this.reserved += bytes;
        if (own > SMALL_BYTES && this.reserved > SHARED_BYTES) throw new OverBudget();
      });
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
    } finally {
      this.reserved -= own;
    }
    return this.afterOwn(tenantId, () => this.inLine(() => read(() => undefined)));
  }

  /** A tenant has one place in the line, however many reads it has waiting. */
  private async afterOwn<T>(tenantId: string, work: () => Promise<T>): Promise<T> {
    const result = (this.lastOfTenant.get(tenantId) ?? Promise.resolve()).then(work);
    const ended = endOf(result);
    this.lastOfTenant.set(tenantId, ended);
    await ended;
    if (this.lastOfTenant.get(tenantId) === ended) this.lastOfTenant.delete(tenantId);
    return result;
  }

  private inLine<T>(work: () => Promise<T>): Promise<T> {
    const result = this.lastInLine.then(work);
    this.lastInLine = endOf(result);
    return result;
  }
}

/** Keeps no hold on the result, which is large. */
function endOf(work: Promise<unknown>): Promise<void> {
  const nothing = (): void => undefined;
  return work.then(nothing, nothing);
}
