import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { bodiesOf, HOUR_MS, type OutboxProbe } from './outbox-probe.js';

/** A database with one writer makes the second transaction wait, so the first can't wait for ever. */
const OVERTAKE_WITHIN_MS = 500;

/** Adds a message to the group, and runs `other` before the commit if the database lets it. */
async function overtake(probe: OutboxProbe, other: () => Promise<unknown>): Promise<boolean> {
  let added = (): void => undefined;
  const overtaking = new Promise<void>((resolve) => (added = resolve)).then(other);
  const overtook = await probe.ledger.transaction(async () => {
    await probe.add('began first', { group: probe.group });
    added();
    return Promise.race([overtaking.then(() => true), sleep(OVERTAKE_WITHIN_MS, false)]);
  });
  await overtaking;
  return overtook;
}

export const OUTBOX_GROUP_CASES: Record<string, (probe: OutboxProbe) => Promise<void>> = {
  async 'leases a group one message at a time and in order, across topics'(probe) {
    const { group, otherTopic } = probe;
    await probe.add('a', { group });
    await probe.ledger.transaction(async () => {
      for (const body of ['b', 'c', 'd']) await probe.add(body, { group, topic: otherTopic });
      await probe.add('e', { group });
    });
    assert.deepEqual(await probe.line(5), ['a', 'b', 'c', 'd', 'e']);
    await probe.add('after it was empty', { group });
    assert.deepEqual(await probe.line(1), ['after it was empty']);
  },

  async 'orders a group by its commits'(probe) {
    const overtook = await overtake(probe, () => probe.add('began last', { group: probe.group }));
    const line = await probe.line(2);
    if (overtook) assert.deepEqual(line, ['began last', 'began first']);
    else assert.deepEqual(line.sort(), ['began first', 'began last']);
  },

  async 'leases a message that commits after the one before it was handled'(probe) {
    await probe.add('before', { group: probe.group });
    const before = await probe.leaseOne();
    await overtake(probe, () => probe.handle(before));
    assert.deepEqual(await probe.line(1), ['began first']);
  },

  async 'holds a group back behind a message that failed, and no other'(probe) {
    await probe.add('failing', { group: probe.group });
    await probe.postpone(await probe.leaseOne(), HOUR_MS);
    for (const body of ['behind', 'further behind']) await probe.add(body, { group: probe.group });
    await probe.add('of another', { group: probe.otherGroup });
    await probe.add('of none');
    assert.deepEqual(bodiesOf(await probe.lease(HOUR_MS, 2)), ['of another', 'of none']);
  },

  async 'keeps the first of a group back until its time'(probe) {
    const at = new Date(Date.now() + HOUR_MS);
    await probe.add('now', { group: probe.group });
    await probe.add('later', { group: probe.group, at });
    await probe.add('later', { group: probe.otherGroup, at });
    assert.deepEqual(await probe.line(1), ['now']);
    assert.deepEqual(await probe.lease(), []);
  },

  async 'lets a group go on after a dead message, whose retry joins the end'(probe) {
    const id = await probe.add('a', { group: probe.group });
    for (const body of ['b', 'c']) await probe.add(body, { group: probe.group });
    await probe.bury(await probe.leaseOne());
    await probe.table.retry(id);
    assert.deepEqual(await probe.line(3), ['b', 'c', 'a']);
  },

  async 'strands nothing while writers and a relay race in two groups'(probe) {
    const [writers, commits] = [4, 10];
    const groups = [probe.group, probe.otherGroup];
    const write = async (writer: number): Promise<void> => {
      for (let count = 0; count < commits; count++) {
        await probe.ledger.transaction(async () => {
          for (const group of writer % 2 ? groups : groups.toReversed()) {
            await probe.add(`${writer} ${count}`, { group });
          }
        });
      }
    };
    const progress = { written: false };
    const writing = Promise.all(Array.from({ length: writers }, (_, writer) => write(writer)));
    const markWritten = (): boolean => (progress.written = true);
    writing.then(markWritten, markWritten);

    const seen = new Map<string | undefined, string[]>(groups.map((group) => [group, []]));
    for (let total = 0; total < writers * commits * groups.length;) {
      const { written } = progress;
      const leased = await probe.lease();
      if (written && leased.length === 0) break;
      for (const { group, body } of leased) seen.get(group)?.push(body);
      total += leased.length;
      await (leased.length > 0 ? probe.handle(...leased) : sleep(1));
    }
    await writing;
    assert.equal(new Set(seen.get(probe.group)).size, writers * commits);
    // Each commit wrote to both, so both have the same order.
    assert.deepEqual(seen.get(probe.otherGroup), seen.get(probe.group));
  },
};
