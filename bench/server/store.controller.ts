import { randomBytes, randomUUID } from 'node:crypto';
import { Body, Controller, Inject, Post } from '@nestjs/common';
import type { IdempotencyStore } from '../../src/idempotency/index.js';
import { TENANT, USER_ID } from './protocol.js';

export const STORE = Symbol('the store in use');

const WRITERS = 200;
const LOCK_TTL_MS = 60_000;
const DATA_TTL_MS = 86_400_000;

/** Brings the store to a given size far sooner than requests would. */
@Controller('store')
export class StoreController {
  constructor(@Inject(STORE) private readonly store: IdempotencyStore) {}

  @Post('fill')
  async fill(@Body('keys') keys: number): Promise<void> {
    const fingerprint = randomBytes(32).toString('base64url');
    const request = { method: 'POST', path: '/orders', fingerprint };
    const answer = { status: 201, payload: Buffer.alloc(0) };
    let left = keys;
    const write = async (): Promise<void> => {
      while (left-- > 0) {
        const id = { tenantId: TENANT, userId: USER_ID, key: randomUUID() };
        await this.store.claim(id, { owner: id.key, request, lockTtlMs: LOCK_TTL_MS });
        await this.store.finish(id, { owner: id.key, request, answer, ttlMs: DATA_TTL_MS });
      }
    };
    await Promise.all(Array.from({ length: WRITERS }, write));
  }

  @Post('empty')
  empty(): Promise<void> {
    return this.store.deleteTenant(TENANT);
  }
}
