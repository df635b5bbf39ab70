import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ANY_SIZE, bodiesOf, HOUR_MS, LAPSED, type OutboxProbe } from './outbox-probe.js';

export const OUTBOX_CASES: Record<string, (probe: OutboxProbe) => Promise<void>> = {
  async 'gives back a committed message whole'(probe) {
    const body = `{"z": "'; -- %_ \\u0000 é😀", "a": 1.0}`.padEnd(100_000, ' ');
    const group = `${probe.group} '"{,}\\ 语`;
    const id = await probe.ledger.transaction(() => probe.add(body, { group }));
    const message = await probe.leaseOne();
    assert.deepEqual(
      [message.id, message.topic, message.group, message.body, message.attempt],
      [id, probe.topic, group, body, 1],
    );
  },

  async 'has no message from a transaction that rolled back'(probe) {
    const failing = probe.ledger.transaction(async () => {
      await probe.add('alone');
      await probe.add('undone', { group: probe.group });
      throw new Error('rolled back');
    });
    await assert.rejects(failing, /rolled back/);
    await probe.add('kept', { group: probe.group });
    assert.deepEqual(await probe.line(1), ['kept']);
    assert.deepEqual(await probe.counts(), [0, 0, 0]);
  },

  async 'leases only the topics asked for, each up to its limit'(probe) {
    for (const topic of [probe.topic, probe.otherTopic, randomUUID()]) {
      for (let count = 0; count < 4; count++) await probe.add(topic, { topic });
    }
    const limits = new Map([probe.topic, probe.otherTopic].map((topic, n) => [topic, 1 + 2 * n]));
    assert.deepEqual(
      bodiesOf(await probe.table.lease(limits, randomUUID(), HOUR_MS, ANY_SIZE)),
      [probe.topic, probe.otherTopic, probe.otherTopic, probe.otherTopic].sort(),
    );
    assert.equal((await probe.lease()).length, 4);
  },

  async 'leases first what has been due longest'(probe) {
    for (const body of ['first', 'second', 'third']) {
      await probe.add(body);
      await sleep(3);
    }
    assert.deepEqual(bodiesOf(await probe.lease(HOUR_MS, 2)), ['first', 'second']);
  },

  async 'gives each message to one of many relays that ask at once'(probe) {
    const bodies = Array.from({ length: 40 }, (_, index) => String(index)).sort();
    for (const body of bodies) await probe.add(body);
    const leased = await Promise.all(Array.from({ length: 8 }, () => probe.lease(HOUR_MS, 7)));
    assert.deepEqual(bodiesOf([...leased.flat(), ...(await probe.lease())]), bodies);
  },

  async 'keeps a message back until its time'(probe) {
    await probe.add('later', { at: new Date(Date.now() + HOUR_MS) });
    await probe.add('overdue', { at: new Date(Date.now() - HOUR_MS) });
    assert.equal((await probe.leaseOne()).body, 'overdue');
  },

  async 'leases a message again once its lease has run out'(probe) {
    const id = await probe.add('message');
    await probe.leaseOne(LAPSED);
    const again = await probe.leaseOne();
    assert.deepEqual([again.id, again.attempt, again.group], [id, 2, undefined]);
  },

  async 'renews a lease'(probe) {
    await probe.add('message');
    await probe.table.renew([await probe.leaseOne(LAPSED)], HOUR_MS);
    assert.deepEqual(await probe.lease(), []);
  },

  async 'ignores the former holder of a message'(probe) {
    await probe.add('message');
    const former = await probe.leaseOne(LAPSED);
    const holder = await probe.leaseOne();
    await probe.table.renew([former], LAPSED);
    await probe.postpone(former, 0);
    await probe.bury(former);
    await probe.handle(former);
    assert.deepEqual(await probe.lease(), []);
    assert.deepEqual(await probe.counts(), [1, 0, 0]);
    await probe.handle(holder);
    assert.deepEqual(await probe.counts(), [0, 0, 0]);
  },

  async 'settles each message of a batch in its own way, and only once'(probe) {
    for (const body of ['handled', 'soon', 'later', 'dead']) await probe.add(body);
    const leased = await probe.lease();
    await probe.table.settle(
      leased.map(({ id, owner, body }) => {
        if (body === 'handled') return { id, owner, kind: 'handled' };
        if (body === 'dead') return { id, owner, kind: 'dead', error: body };
        return { id, owner, kind: 'retry', error: body, delayMs: body === 'soon' ? 0 : HOUR_MS };
      }),
    );
    await probe.handle(...leased);
    assert.deepEqual(await probe.counts(), [2, 0, 1]);
    const { body, attempt } = await probe.leaseOne();
    assert.deepEqual([body, attempt], ['soon', 2]);
  },

  async 'leases no more of a topic once its bodies have enough bytes'(probe) {
    for (let count = 0; count < 4; count++) await probe.add('语'.repeat(10));
    await probe.add('x'.repeat(100), { topic: probe.otherTopic });
    assert.equal((await probe.lease(HOUR_MS, 100, 60)).length, 3);
    assert.equal((await probe.lease()).length, 2);
  },

  async 'counts no attempt that was postponed or released'(probe) {
    for (const kind of ['postponed', 'released'] as const) {
      await probe.add(kind);
      await probe.postpone(await probe.leaseOne(), 0, kind);
      const again = await probe.leaseOne();
      assert.equal(again.attempt, 1);
      await probe.postpone(again, HOUR_MS, kind);
    }
    assert.deepEqual(await probe.lease(), []);
  },

  async 'keeps the place of a message that was released'(probe) {
    await probe.add('first');
    const first = await probe.leaseOne();
    await sleep(3);
    await probe.add('second');
    await sleep(3);
    await probe.postpone(first, 0, 'released');
    assert.deepEqual(bodiesOf(await probe.lease(HOUR_MS, 1)), ['first']);
  },

  async 'leases suspects apart and one at a time, until an attempt has ended'(probe) {
    for (const body of ['a', 'b']) await probe.add(body);
    await probe.lease(LAPSED);
    assert.equal(await probe.leaseSuspect(), undefined);
    assert.equal((await probe.lease(LAPSED)).length, 2);
    assert.deepEqual(await probe.lease(), []);
    assert.equal(await probe.leaseSuspect(HOUR_MS, probe.otherTopic), undefined);
    const [cleared, released] = [await probe.leaseSuspect(), await probe.leaseSuspect()];
    assert(cleared && released, 'A suspect was not leased');
    await probe.postpone(cleared, 0);
    await probe.postpone(released, 0, 'released');
    assert.equal((await probe.leaseOne()).id, cleared.id);
    const again = await probe.leaseSuspect();
    assert.deepEqual([again?.id, again?.attempt], [released.id, 3]);
  },

  async "keeps a message with its tenant, and from another's admin"(probe) {
    const { table, topic, tenantId } = probe;
    const other = randomUUID();
    const id = await probe.add('message');
    assert.equal((await table.count({ topic, tenantId: other })).pending, 0);
    await probe.bury(await probe.leaseOne());
    assert.equal((await table.count({ topic, tenantId: other })).dead, 0);
    assert.equal((await table.listDead({ tenantId: other, limit: 9, offset: 0 })).length, 0);
    assert.deepEqual(
      [await table.retry(id, other), await table.discard(id, other)],
      [false, false],
    );
    assert.equal((await table.listDead({ tenantId, limit: 9, offset: 0 }))[0]?.tenantId, tenantId);
    assert.equal(await table.retry(id, tenantId), true);
    assert.equal((await probe.leaseOne()).tenantId, tenantId);
  },

  async 'counts a topic, and says since when its oldest message is pending'(probe) {
    await probe.add('other', { topic: probe.otherTopic });
    await probe.add('scheduled', { at: new Date(Date.now() + HOUR_MS) });
    assert.equal((await probe.table.count({ topic: probe.topic })).pendingSince, undefined);
    await probe.add('oldest', { group: probe.group });
    const since = (await probe.table.count({ topic: probe.topic })).pendingSince?.getTime() ?? NaN;
    assert(Math.abs(Date.now() - since) < HOUR_MS / 4, 'pendingSince is not about now');
    await sleep(3);
    await probe.add('behind it', { group: probe.group });
    await probe.lease();
    assert.deepEqual(await probe.counts(), [2, 1, 0]);
    assert.equal((await probe.table.count({ topic: probe.topic })).pendingSince?.getTime(), since);
    assert((await probe.table.count({})).pending >= 3, 'The count of all topics misses some');
  },

  async 'lists dead messages, the latest first'(probe) {
    const ids = [];
    for (const topic of [probe.topic, probe.topic, probe.topic, probe.otherTopic]) {
      ids.push(await probe.add('body', { topic, group: probe.group }));
      await probe.bury(await probe.leaseOne(), `"error" ${ids.length}`);
      await sleep(3);
    }
    const page = await probe.table.listDead({ topic: probe.topic, limit: 1, offset: 1 });
    assert.deepEqual(
      Array.from(page, (row) => [row.id, row.topic, row.group, row.body, row.attempts, row.error]),
      [[ids[1], probe.topic, probe.group, 'body', 1, '"error" 2']],
    );
    const [latest] = await probe.table.listDead({ topic: probe.topic, limit: 1, offset: 0 });
    assert.equal(latest?.id, ids[2]);
    assert(Math.abs(Date.now() - Number(latest?.diedAt)) < HOUR_MS / 4, 'diedAt is not about now');
    const first = { topic: probe.topic, limit: 1, offset: 0 };
    assert.equal((await probe.table.listDead({ ...first, oldestFirst: true }))[0]?.id, ids[0]);
    assert.equal((await probe.table.listDead({ ...first, id: ids[1] }))[0]?.id, ids[1]);
  },

  async 'retries a dead message under its id, and no other message'(probe) {
    const id = await probe.add('message');
    assert.equal(await probe.table.retry(id), false);
    await probe.bury(await probe.leaseOne());
    assert.deepEqual([await probe.table.retry(id), await probe.table.retry(id)], [true, false]);
    const again = await probe.leaseOne();
    assert.deepEqual([again.id, again.body, again.attempt], [id, 'message', 1]);
    assert.deepEqual(await probe.counts(), [1, 0, 0]);
  },

  async 'discards a dead message, and no other message'(probe) {
    const id = await probe.add('message');
    assert.equal(await probe.table.discard(id), false);
    await probe.bury(await probe.leaseOne());
    assert.deepEqual([await probe.table.discard(id), await probe.table.discard(id)], [true, false]);
    assert.deepEqual(await probe.counts(), [0, 0, 0]);
  },
};
