import assert from 'node:assert/strict';
import {
  ANSWER,
  assertSame,
  LONG_MS,
  REQUEST,
  SHORT_MS,
  StoreProbe,
  type StoreCases,
} from './store-probe.js';

/** How far the store's clock may be from this process's. */
const CLOCK_SKEW_MS = 60_000;

/** Lists, counts, look-ups and deletions. */
export const ADMIN_CASES: StoreCases = {
  async 'has nothing for a new tenant'(probe) {
    const { store, tenantId } = probe;
    assertSame(await probe.page(), [[], 0]);
    assertSame(await store.count(tenantId), { completed: 0, inFlight: 0 });
    assertSame(await store.find({ tenantId, key: 'key' }), []);
    await store.delete({ tenantId, key: 'key' });
  },

  async 'describes a key while it runs and once it has finished'(probe) {
    const { store, tenantId, id } = probe;
    const request = { ...REQUEST, path: `/${'long/'.repeat(1000)}` };
    const row = { ...id, method: request.method, path: request.path, replayCount: 0 };
    await probe.claim({ request });
    const [running] = (await store.list({ tenantId, limit: 1, offset: 0 })).keys;
    assert.ok(running);
    const { createdAt } = running;
    assertSame(running, { ...row, createdAt, expiresAt: running.expiresAt });
    assertNear(createdAt, Date.now());
    assertNear(running.expiresAt, createdAt + LONG_MS);
    assertSame(await store.find(id), [running]);

    await probe.finish({ request, ttlMs: 2 * LONG_MS });
    const [finished] = (await store.list({ tenantId, limit: 1, offset: 0 })).keys;
    assert.ok(finished);
    assertSame(finished, { ...row, status: 201, createdAt, expiresAt: finished.expiresAt });
    assertNear(finished.expiresAt, createdAt + 2 * LONG_MS);
    assertSame(await store.find(id), [{ ...finished, answer: ANSWER }]);
  },

  async 'pages through keys by their creation, newest first'(probe) {
    await probe.claim({ id: probe.key('1', 'a') });
    await probe.save(probe.key('2', 'b'), 3 * LONG_MS);
    await probe.save(probe.key('3', 'a'));
    await probe.save(probe.key('4', 'ab'), 2 * LONG_MS);
    await probe.finish({ id: probe.key('1', 'a') });

    assertSame(await probe.page(), [['ab/4', 'a/3', 'b/2', 'a/1'], 4]);
    assertSame(await probe.page({ limit: 2, offset: 1 }), [['a/3', 'b/2'], 4]);
    assertSame(await probe.page({ offset: 4 }), [[], 4]);
    assertSame(await probe.page({ userId: 'a' }), [['a/3', 'a/1'], 2]);
    assertSame(await probe.page({ userId: 'a', limit: 1, offset: 1 }), [['a/1'], 2]);
  },

  async 'neither lists, counts nor finds what has expired'(probe) {
    const { store, tenantId } = probe;
    await probe.save(probe.key('kept'));
    await probe.claim({ id: probe.key('abandoned'), lockTtlMs: SHORT_MS });
    await probe.save(probe.key('brief'), SHORT_MS);
    await probe.claim({ id: probe.key('running') });
    await probe.untilExpired(probe.key('brief'));

    assertSame(await store.find({ tenantId, key: 'brief' }), []);
    assertSame(await probe.page({ userId: 'user' }), [['user/running', 'user/kept'], 2]);
    assertSame(await store.count(tenantId), { completed: 1, inFlight: 1 });
    assertSame(await probe.page(), [['user/running', 'user/kept'], 2]);
  },

  async "finds and deletes one key, for one user or for all of the tenant's"(probe) {
    const { store, tenantId } = probe;
    const holders = async (userId?: string): Promise<string[]> =>
      (await store.find({ tenantId, key: 'key', userId })).map((record) => record.userId);
    for (const userId of ['b', 'c', 'a']) await probe.save(probe.key('key', userId));
    for (const key of ['ke', 'key 2', 'key2']) await probe.save(probe.key(key, 'a'));
    assertSame(await holders(), ['a', 'c', 'b']);
    assertSame(await holders('c'), ['c']);
    assertSame(await holders('nobody'), []);

    await store.delete(probe.key('key', 'b'));
    assertSame(await holders(), ['a', 'c']);
    assert.equal((await probe.claim({ id: probe.key('key', 'c') })).kind, 'finished');
    await store.delete({ tenantId, key: 'key' });
    assertSame(await probe.page(), [['a/key2', 'a/key 2', 'a/ke'], 3]);
  },

  async 'does not save a key that was deleted while it ran'(probe) {
    await probe.claim();
    await probe.store.delete(probe.id);
    assert.equal(await probe.finish(), false);
    assertSame(await probe.store.count(probe.tenantId), { completed: 0, inFlight: 0 });
  },

  async "deletes within one tenant, and leaves another's keys"(probe) {
    const { store, tenantId } = probe;
    const other = new StoreProbe(store);
    await other.save();
    await probe.save();
    await probe.save(probe.key('more'));
    await probe.claim({ id: probe.key('more', 'another') });

    await store.delete({ tenantId, key: 'key' });
    await store.deleteTenant(tenantId);
    assertSame(await store.count(tenantId), { completed: 0, inFlight: 0 });
    assertSame(await store.find({ tenantId, key: 'more' }), []);
    assertSame(await other.page(), [['user/key'], 1]);
    await store.deleteTenant(other.tenantId);
  },
};

function assertNear(actual: number, expected: number): void {
  assert.ok(Math.abs(actual - expected) < CLOCK_SKEW_MS, `${actual} is not near ${expected}`);
}
