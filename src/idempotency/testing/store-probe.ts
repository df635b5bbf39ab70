import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestDigest, ScopedKey, StoredAnswer } from '../ports/model.js';
import type { Claim, Completion, IdempotencyStore, ListQuery } from '../ports/idempotency-store.js';

export const REQUEST: RequestDigest = { method: 'POST', path: '/orders', fingerprint: 'first' };
export const OTHER_REQUEST: RequestDigest = { method: 'PUT', path: '/a b%', fingerprint: 'other' };
export const ANSWER: StoredAnswer = {
  status: 201,
  payload: Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
};
export const OWNER = 'owner';
export const LONG_MS = 600_000;
export const SHORT_MS = 30;

const EXPIRY_WAIT_MS = 4000;

/** One check of the contract, by its name. */
export type StoreCases = Record<string, (probe: StoreProbe) => Promise<void>>;

/** A store, a tenant that no other check uses, and short ways to call the one about the other. */
export class StoreProbe {
  readonly tenantId = randomUUID();
  /** The key that calls are about, unless they are given another. */
  readonly id = this.key('key');

  constructor(readonly store: IdempotencyStore) {}

  key(key: string, userId = 'user'): ScopedKey {
    return { tenantId: this.tenantId, userId, key };
  }

  claim({
    id = this.id,
    owner = OWNER,
    request = REQUEST,
    lockTtlMs = LONG_MS,
  } = {}): Promise<Claim> {
    return this.store.claim(id, { owner, request, lockTtlMs });
  }

  finish({
    id = this.id,
    ...rest
  }: Partial<Completion> & { id?: ScopedKey } = {}): Promise<boolean> {
    const usual = { owner: OWNER, request: REQUEST, answer: ANSWER, ttlMs: LONG_MS };
    return this.store.finish(id, { ...usual, ...rest });
  }

  /** Claims and finishes a new key, at a later millisecond than the one before. */
  async save(id = this.id, ttlMs = LONG_MS): Promise<void> {
    await sleep(2);
    assertSame(await this.claim({ id }), { kind: 'won' });
    assert.equal(await this.finish({ id, ttlMs }), true);
  }

  /** A page as `user/key` texts, with its total. */
  async page(query: Partial<ListQuery> = {}): Promise<[string[], number]> {
    const { tenantId } = this;
    const { keys, total } = await this.store.list({ tenantId, limit: 50, offset: 0, ...query });
    return [keys.map(({ userId, key }) => `${userId}/${key}`), total];
  }

  async untilExpired(id = this.id): Promise<void> {
    const deadline = Date.now() + EXPIRY_WAIT_MS;
    while (await this.store.peek(id)) {
      assert.ok(Date.now() < deadline, 'the key did not expire');
      await sleep(10);
    }
    await sleep(2);
  }
}

/** Compares plain data, whatever its classes, its realm or its members that are `undefined`. */
export function assertSame(actual: unknown, expected: unknown): void {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify([value]));
  assert.deepEqual(plain(actual), plain(expected));
}
