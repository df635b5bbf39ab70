import assert from 'node:assert/strict';
import type { Receipt } from '../ledger/receipt-ledger.js';
import { afterRollback, HOUR_MS, type LedgerCases, type LedgerProbe } from './ledger-probe.js';

const MAX_PURGES = 1000;
const FAILURE = new Error('the work failed');

/** Inserts a receipt whose status tells it from the others. */
function insert(probe: LedgerProbe, status: number): Promise<boolean> {
  return probe.ledger.insert(probe.receipt({ status, userId: `${probe.userId}:${status}` }));
}

const expired = (): Partial<Receipt> => ({ expiresAt: new Date(Date.now() - HOUR_MS) });

/** Plain values, since a test runner's sandbox may have a `Date` and a `Buffer` of its own. */
function comparable(receipt: Receipt): unknown[] {
  const { tenantId, userId, key, method, path, fingerprint, status, payload } = receipt;
  const times = [receipt.createdAt.getTime(), receipt.expiresAt.getTime()];
  return [tenantId, userId, key, method, path, fingerprint, status, payload.toString('hex'), times];
}

export const LEDGER_CASES: LedgerCases = {
  async 'gives back a committed receipt whole'(probe) {
    const receipt = probe.receipt({
      key: `'"; -- %_\\ é😀`.padEnd(255, '语'),
      payload: Buffer.from(Array.from({ length: 100_000 }, (_, index) => index % 256)),
    });
    assert.equal(await probe.commit(receipt), true);
    const { tenantId, userId, key } = receipt;
    const found = await probe.ledger.find({ tenantId, userId, key });
    assert.equal(JSON.stringify(found.map(comparable)), JSON.stringify([comparable(receipt)]));
  },

  async 'rolls back and rethrows the very error when the work rejects'(probe) {
    const work = async (): Promise<never> => {
      await probe.ledger.savepoint(() => probe.ledger.insert(probe.receipt()));
      throw FAILURE;
    };
    await assert.rejects(probe.ledger.transaction(work), (error) => error === FAILURE);
    assert.equal((await probe.statuses()).join(), '');
    assert.equal(await probe.commit(), true);
  },

  async 'refuses a write that arrives after its transaction has rolled back'(probe) {
    await assert.rejects(afterRollback(probe.ledger, () => probe.ledger.insert(probe.receipt())));
    assert.equal((await probe.statuses()).join(), '');
  },

  async 'keeps the first receipt of a key'(probe) {
    await probe.commit({ status: 201 });
    assert.equal(await probe.commit({ status: 400 }), false);
    assert.equal((await probe.statuses()).join(), '201');
  },

  async 'lets one of many concurrent transactions insert a key'(probe) {
    const statuses = [200, 201, 202, 203, 204, 205, 206, 207];
    const won = await Promise.all(statuses.map((status) => probe.commit({ status })));
    assert.equal(won.filter(Boolean).length, 1);
    assert.equal((await probe.statuses()).join(), String(statuses[won.indexOf(true)]));
  },

  async 'tells apart tenants, users, and keys that differ in case or spacing'(probe) {
    const { userId, otherUserId, otherTenantId } = probe;
    const receipts = [
      { status: 200 },
      { status: 201, userId: otherUserId },
      { status: 202, tenantId: otherTenantId },
      { status: 203, key: 'KEY' },
      { status: 204, key: 'key ' },
    ];
    for (const receipt of receipts) assert.equal(await probe.commit(receipt), true);
    assert.equal((await probe.statuses({ userId })).join(), '200');
    assert.equal((await probe.statuses()).join(), '200,201');
    assert.equal((await probe.statuses({ key: 'k%' })).join(), '');
  },

  async 'hides an expired receipt, and replaces it'(probe) {
    await probe.commit({ status: 200, ...expired() });
    assert.equal((await probe.statuses()).join(), '');
    assert.equal(await probe.commit({ status: 201 }), true);
    assert.equal((await probe.statuses()).join(), '201');
  },

  async "deletes one user's receipt or every user's, in one tenant"(probe) {
    const { ledger, tenantId, userId, otherUserId, otherTenantId } = probe;
    await probe.commit({ status: 200 });
    await probe.commit({ status: 201, userId: otherUserId });
    await probe.commit({ status: 202, tenantId: otherTenantId });
    await ledger.transaction(() => ledger.delete({ tenantId, key: 'key', userId }));
    assert.equal((await probe.statuses()).join(), '201');
    await ledger.transaction(() => ledger.delete({ tenantId, key: 'key' }));
    assert.equal((await probe.statuses()).join(), '');
    assert.equal((await probe.statuses({ tenantId: otherTenantId })).join(), '202');
  },

  async "finds a key's steps by the start of their user"(probe) {
    const userIds = ['own', 'step:%_:a', 'step:%_:b', 'step:ab:a', 'STEP:%_:a'];
    for (const [index, userId] of userIds.entries())
      await probe.commit({ userId, status: 200 + index });
    assert.equal(
      (await probe.statuses({ userId: 'own', stepPrefix: 'step:%_:' })).join(),
      '200,201,202',
    );
  },

  async 'moves the expiry of some receipts of a key'(probe) {
    const moved = probe.receipt({ status: 200 });
    await probe.commit(moved);
    await probe.commit({ status: 201, userId: probe.otherUserId });
    await probe.ledger.transaction(() =>
      probe.ledger.expire(moved, new Date(Date.now() - HOUR_MS)),
    );
    assert.equal((await probe.statuses()).join(), '201');
  },

  async 'undoes only the writes of a savepoint that rejects, and goes on'(probe) {
    const { ledger } = probe;
    await ledger.transaction(async () => {
      await insert(probe, 200);
      const failing = ledger.savepoint(async () => {
        await ledger.savepoint(() => insert(probe, 201));
        throw FAILURE;
      });
      await assert.rejects(failing, (error) => error === FAILURE);
      assert.equal(await ledger.savepoint(() => insert(probe, 202)), true);
      assert.equal(await ledger.savepoint(() => insert(probe, 202)), false);
    });
    assert.equal((await probe.statuses()).join(), '200,202');
  },

  async "keeps a savepoint's writes only if the transaction commits"(probe) {
    const { ledger } = probe;
    const work = async (): Promise<never> => {
      await insert(probe, 200);
      await ledger.savepoint(() => insert(probe, 201));
      throw FAILURE;
    };
    await assert.rejects(ledger.transaction(work), (error) => error === FAILURE);
    assert.equal((await probe.statuses()).join(), '');
  },

  async 'purges only expired receipts, and no more than the limit at a time'(probe) {
    for (let purges = 1; (await probe.ledger.purge(1000)) > 0; purges++) {
      assert.ok(purges < MAX_PURGES, `purge still reports rows after ${MAX_PURGES} calls`);
    }
    await probe.commit();
    for (const key of ['a', 'b', 'c']) await probe.commit({ key, ...expired() });
    assert.equal(await probe.ledger.purge(2), 2);
    assert.equal(await probe.ledger.purge(2), 1);
    assert.equal(await probe.ledger.purge(2), 0);
    assert.equal((await probe.statuses()).join(), '201');
  },

  'takes no other error for a lock timeout'({ ledger }) {
    for (const error of [new Error('other'), 'text', null, undefined, {}]) {
      assert.equal(ledger.isLockTimeout(error), false);
    }
    return Promise.resolve();
  },
};
