import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import {
  ANSWER,
  assertSame,
  LONG_MS,
  OTHER_REQUEST,
  OWNER,
  REQUEST,
  SHORT_MS,
  type StoreCases,
} from './store-probe.js';

const WON = { kind: 'won' };
const RUNNING = { kind: 'running', request: REQUEST };
const FINISHED = { kind: 'finished', request: REQUEST, answer: ANSWER };

/** The life of one key. */
export const HOLDING_CASES: StoreCases = {
  async 'gives a free key to its first claim, and tells the next whose it is'(probe) {
    assert.equal(await probe.store.peek(probe.id), undefined);
    assertSame(await probe.claim(), WON);
    assertSame(await probe.claim({ owner: 'next', request: OTHER_REQUEST }), RUNNING);
    assertSame(await probe.store.peek(probe.id), REQUEST);
  },

  async 'lets exactly one of many simultaneous claims win'(probe) {
    const claims = Array.from({ length: 50 }, (_, n) => probe.claim({ owner: `owner-${n}` }));
    const winners = (await Promise.all(claims)).filter(({ kind }) => kind === 'won');
    assert.equal(winners.length, 1);
  },

  async 'gives an answer back byte for byte, be it empty or large'(probe) {
    for (const payload of [ANSWER.payload, Buffer.alloc(0), randomBytes(1024 * 1024)]) {
      const id = probe.key(`size-${payload.length}`);
      await probe.claim({ id });
      assert.equal(await probe.finish({ id, answer: { status: 422, payload } }), true);
      const claim = await probe.claim({ id, owner: 'next' });
      assert.ok(claim.kind === 'finished');
      assert.equal(claim.answer.status, 422);
      assert.ok(claim.answer.payload.equals(payload));
    }
  },

  async "keeps the completion's request in place of the claim's"(probe) {
    await probe.claim({ request: OTHER_REQUEST });
    assertSame(await probe.store.peek(probe.id), OTHER_REQUEST);
    await probe.finish();
    assertSame(await probe.claim({ owner: 'next' }), FINISHED);
  },

  async 'lets only the owner renew, finish or release a key'(probe) {
    await probe.claim();
    for (const owner of ['stranger', OWNER.slice(1), `${OWNER}s`]) {
      assert.equal(await probe.store.renew(probe.id, owner, SHORT_MS), false);
      assert.equal(await probe.finish({ owner, evenIfFree: true }), false);
      assert.equal(await probe.store.release(probe.id, owner), false);
    }
    assertSame(await probe.claim({ owner: 'next' }), RUNNING);
    assert.equal(await probe.store.release(probe.id, OWNER), true);
    assertSame(await probe.claim({ owner: 'next' }), WON);
  },

  async 'gives a finished key no owner'(probe) {
    await probe.save();
    assert.equal(await probe.store.renew(probe.id, OWNER, SHORT_MS), false);
    assert.equal(await probe.store.release(probe.id, OWNER), false);
    assert.equal(await probe.finish({ request: OTHER_REQUEST, evenIfFree: true }), false);
    assertSame(await probe.claim(), FINISHED);
  },

  async 'frees a claim that is not renewed, and keeps its holder from the next one'(probe) {
    await probe.claim({ lockTtlMs: SHORT_MS });
    await probe.untilExpired();
    assert.equal(await probe.store.renew(probe.id, OWNER, LONG_MS), false);
    assert.equal(await probe.finish(), false);

    assertSame(await probe.claim({ owner: 'next' }), WON);
    assert.equal(await probe.finish({ evenIfFree: true }), false);
    assert.equal(await probe.store.release(probe.id, OWNER), false);
    assert.equal(await probe.finish({ owner: 'next' }), true);
  },

  async 'makes a renewed claim last its new time from now'(probe) {
    await probe.claim();
    assert.equal(await probe.store.renew(probe.id, OWNER, 3 * LONG_MS), true);
    const [record] = await probe.store.find(probe.id);
    assert.ok(record && record.expiresAt - record.createdAt > 2 * LONG_MS);

    assert.equal(await probe.store.renew(probe.id, OWNER, SHORT_MS), true);
    await probe.untilExpired();
  },

  async 'frees a finished key when its time is up'(probe) {
    await probe.save(probe.id, SHORT_MS);
    await probe.untilExpired();
    assertSame(await probe.claim(), WON);
  },

  async 'saves to a free key only when asked to'(probe) {
    assert.equal(await probe.finish(), false);
    assert.equal(await probe.finish({ evenIfFree: true }), true);
    assertSame(await probe.claim(), FINISHED);
    assertSame(await probe.store.count(probe.tenantId), { completed: 1, inFlight: 0 });
  },

  async 'counts the replays of a finished key, and nothing else'(probe) {
    await probe.store.countReplay(probe.id);
    await probe.claim();
    await probe.claim();
    await probe.store.countReplay(probe.id);
    await probe.finish();
    for (const change of [{ method: 'PUT' }, { path: '/order' }, { fingerprint: 'firs' }]) {
      assertSame(await probe.claim({ request: { ...REQUEST, ...change } }), FINISHED);
    }
    await probe.store.peek(probe.id);
    assert.equal((await probe.store.find(probe.id))[0]?.replayCount, 0);

    await probe.claim();
    await probe.store.countReplay(probe.id);
    assert.equal((await probe.store.find(probe.id))[0]?.replayCount, 2);
  },

  async 'keeps apart keys whose texts only look alike'(probe) {
    const pairs = [
      'a|b:c',
      'a:b|c',
      'a b|c',
      'a|b c',
      'ab|c',
      'a|bc',
      'A|bc',
      '|abc',
      'a|%',
      'a|_',
    ];
    pairs.push('{a}|c', 'a|{c}', 'a|*', 'a|\u00e9', 'a|e\u0301', 'a|\u{1f511}');
    const ids = pairs.flatMap((pair) => {
      const [userId = '', key = ''] = pair.split('|');
      return [probe.key(key, userId), { tenantId: `${probe.tenantId}:${userId}`, userId: '', key }];
    });
    const distinct = [...new Map(ids.map((id) => [JSON.stringify(id), id])).values()];
    for (const id of distinct) assertSame([id, await probe.claim({ id })], [id, WON]);
    for (const id of distinct) {
      const found = await probe.store.find(id);
      assertSame(
        found.map(({ tenantId, userId, key }) => ({ tenantId, userId, key })),
        [id],
      );
      assert.equal(await probe.store.release(id, OWNER), true);
    }
  },

  async 'says what it is, and answers a ping'({ store }) {
    await store.ping();
    assert.ok(store.info.backend && store.info.reason);
  },
};
