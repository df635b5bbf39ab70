import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Express, Request, Response } from 'express';
import { Overloaded, overloadedBy } from '../platform/errors/overloaded.js';
import { clientOf } from '../platform/fairness/client.js';
import { Shares } from '../platform/fairness/shares.js';
import { isRead } from '../platform/http/methods.js';

const LIMIT = 'unsent answers';
const MIB = 2 ** 20;
/** Up to about this size, the kernel takes an answer off our hands at once. */
const UNCOUNTED_BYTES = 64 * 1024;

/**
 * Bounds the memory of answers that clients have yet to take. Past its client's share, a read's
 * answer gives way to a 503. A write's must go out, so there it is the next write that is refused.
 */
@Injectable()
export class UnsentAnswers implements CanActivate {
  private readonly ofReads = new Shares(128 * MIB, 4 * MIB);
  private readonly ofWrites = new Shares(64 * MIB, 4 * MIB);

  /** Overrides the two ways to send bytes, on the prototype that Express offers for that. */
  watch({ response: prototype }: Express): void {
    const admits = this.admits.bind(this);
    for (const name of ['write', 'end'] as const) {
      const send = Reflect.get(prototype, name) as (...args: unknown[]) => unknown;
      Reflect.set(prototype, name, function (this: Response, ...args: unknown[]): unknown {
        if (admits(this, sizeOf(args[0]))) return send.apply(this, args);
        this.status(503).setHeader('Retry-After', 1).type('json').json(overloadedBy(LIMIT));
        // Tells a stream to write no more.
        return name === 'write' ? false : this;
      });
    }
  }

  canActivate(host: ExecutionContext): true {
    const request = host.switchToHttp().getRequest<Request>();
    if (isRead(request) || this.ofWrites.admits(clientOf(request))) return true;
    throw new Overloaded(LIMIT);
  }

  private admits(response: Response, bytes: number): boolean {
    if (bytes <= UNCOUNTED_BYTES || response.destroyed) return true;
    const client = clientOf(response.req);
    const shares = isRead(response.req) ? this.ofReads : this.ofWrites;
    if (shares === this.ofReads && !response.headersSent && !shares.admits(client)) return false;
    shares.take(client, bytes);
    const sent = (): void => {
      response.off('drain', sent).off('close', sent);
      shares.giveBack(client, bytes);
    };
    response.on('drain', sent).on('close', sent);
    return true;
  }
}

function sizeOf(chunk: unknown): number {
  return typeof chunk === 'string' || chunk instanceof Uint8Array ? Buffer.byteLength(chunk) : 0;
}
