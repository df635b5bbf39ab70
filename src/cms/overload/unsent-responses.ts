import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { FairSemaphore } from '../platform/admission/fair-semaphore.js';
import { Overloaded } from '../platform/errors/overloaded.js';
import { clientOf } from '../platform/http/client-address.js';
import { isRead } from '../platform/http/request.js';
import type { SendCheck } from '../platform/http/response-hook.js';

const MIB = 2 ** 20;
const BUDGET = { name: 'unsent answers', tenantShare: 4 / 5, guaranteed: 4 * MIB };
/** Up to about this size, the kernel takes a response off our hands at once. */
const UNCOUNTED_BYTES = 64 * 1024;

/**
 * Bounds the memory of responses that clients have yet to take. Past its client's share, a read's
 * response gives way to a 503. A write's must go out, so there the next write is refused.
 */
@Injectable()
export class UnsentResponses {
  private readonly ofReads = new FairSemaphore({ ...BUDGET, capacity: 128 * MIB });
  private readonly ofWrites = new FairSemaphore({ ...BUDGET, capacity: 64 * MIB });

  assertRoomFor(request: Request): void {
    if (isRead(request) || this.ofWrites.hasRoom(clientOf(request))) return;
    throw new Overloaded(BUDGET.name);
  }

  /** Counts the bytes until the socket has taken them. */
  readonly check: SendCheck = (response, bytes) => {
    if (bytes <= UNCOUNTED_BYTES || response.destroyed) return undefined;
    const client = clientOf(response.req);
    const budget = isRead(response.req) ? this.ofReads : this.ofWrites;
    const mayRefuse = budget === this.ofReads && !response.headersSent;
    if (mayRefuse && !budget.hasRoom(client)) return new Overloaded(BUDGET.name);
    const release = budget.take(client, bytes);
    const onSent = (): void => {
      response.off('drain', onSent).off('close', onSent);
      release();
    };
    response.on('drain', onSent).on('close', onSent);
    return undefined;
  };
}
