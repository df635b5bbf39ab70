import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageLease } from '../ports/outbox-table.js';
import { WORK_TOPIC_PREFIX, type WorkQuery, type WorkTable } from '../ports/work-table.js';
import { HOUR_MS, LAPSED, OutboxProbe } from './outbox-probe.js';

/** An outbox under test whose first topic is that of unfinished work. */
export class WorkProbe extends OutboxProbe {
  override readonly topic: string = WORK_TOPIC_PREFIX + randomUUID();

  get work(): WorkTable {
    assert(this.ledger.work, 'The ledger has no work table. If it is meant to, pass work: false.');
    return this.ledger.work;
  }

  /** Begins work, which the tests know by its body. */
  async begin(
    body: string,
    ttlMs = HOUR_MS,
    tenantId: string = this.tenantId,
  ): Promise<MessageLease> {
    const [id, owner] = [randomUUID(), randomUUID()];
    const work = { id, topic: this.topic, tenantId, body };
    await this.ledger.transaction(() => this.work.add(work, owner, ttlMs));
    return { id, owner };
  }

  /** The tenant's work, each as its body, state and attempts. */
  async listed(query: Partial<WorkQuery> = {}): Promise<string[]> {
    const rows = await this.work.list({ tenantId: this.tenantId, limit: 10, offset: 0, ...query });
    return Array.from(rows, ({ body, state, attempts }) => `${body} ${state} ${attempts}`);
  }

  /** False if the lease is another's, whether the fence says so or the commit fails. */
  passes(fence: () => Promise<boolean>): Promise<boolean> {
    return this.ledger.transaction(fence).catch((error: unknown) => {
      if (this.ledger.isLockTimeout(error)) return false;
      throw error;
    });
  }

  park(lease: MessageLease): Promise<void> {
    return this.table.settle([{ ...lease, kind: 'parked', error: 'no luck' }]);
  }
}

export const WORK_CASES: Record<string, (probe: WorkProbe) => Promise<void>> = {
  async 'lists new work as running, and neither leases nor counts it'(probe) {
    await probe.begin('new');
    await probe.add('a message', { topic: probe.otherTopic, at: new Date(Date.now() + HOUR_MS) });
    assert.deepEqual(await probe.listed(), ['new running 1']);
    assert.deepEqual(await probe.lease(), []);
    assert.equal((await probe.table.count({ tenantId: probe.tenantId })).pending, 0);
  },

  async 'has no work from a transaction that rolled back'(probe) {
    const failing = probe.ledger.transaction(async () => {
      await probe.begin('undone');
      throw new Error('rolled back');
    });
    await assert.rejects(failing, /rolled back/);
    assert.deepEqual(await probe.listed(), []);
  },

  async 'gives work to a relay once its lease has run out'(probe) {
    const { id } = await probe.begin('abandoned', LAPSED);
    assert.deepEqual(await probe.listed(), ['abandoned waiting 1']);
    const resumed = await probe.leaseOne();
    assert.deepEqual([resumed.id, resumed.tenantId, resumed.attempt], [id, probe.tenantId, 2]);
  },

  async 'lets only the last taker hold or remove work'(probe) {
    const { work } = probe;
    const { id, owner: former } = await probe.begin('taken');
    const owner = randomUUID();
    assert.equal((await work.take({ id, owner }, HOUR_MS))?.state, 'running');
    assert.equal(await probe.passes(() => work.hold(id, former, 9)), false);
    assert.equal(await probe.passes(() => work.remove(id, former)), false);
    assert.equal(await probe.passes(() => work.hold(id, owner, 5)), true);
    assert.equal(await probe.passes(() => work.hold(id)), true);
    assert.deepEqual(await probe.listed(), ['taken running 5']);
    assert.equal(await probe.passes(() => work.remove(id, owner)), true);
    assert.equal(await probe.passes(() => work.hold(id)), false);
    assert.equal(await work.take({ id, owner }, HOUR_MS), undefined);
  },

  async 'keeps parked work from relays and takers until it is restarted'(probe) {
    const lease = await probe.begin('parked', LAPSED);
    await probe.park(lease);
    const row = await probe.work.take({ ...lease, owner: randomUUID() }, LAPSED);
    assert.deepEqual([row?.state, row?.error, row?.dueAt], ['failed', 'no luck', undefined]);
    assert.deepEqual(await probe.lease(), []);
    assert.equal(await probe.work.restart(lease.id), true);
    assert.equal((await probe.leaseOne()).attempt, 1);
  },

  async 'voids the lease of work that is restarted'(probe) {
    const { id, owner } = await probe.begin('restarted');
    await probe.work.restart(id);
    assert.equal(await probe.passes(() => probe.work.hold(id, owner)), false);
    assert.deepEqual(await probe.listed(), ['restarted waiting 0']);
    assert.equal(await probe.work.restart(randomUUID()), false);
  },

  async "lists and counts one tenant's work, oldest first"(probe) {
    const others = await probe.begin("another's", HOUR_MS, randomUUID());
    const leases = [];
    for (const body of ['a', 'b', 'c']) {
      leases.push(await probe.begin(body));
      await sleep(3);
    }
    await probe.park(leases[1] as MessageLease);
    assert.deepEqual(await probe.listed(), ['a running 1', 'b failed 1', 'c running 1']);
    assert.deepEqual(await probe.listed({ state: 'running', offset: 1 }), ['c running 1']);
    assert.deepEqual(await probe.listed({ id: leases[2]?.id }), ['c running 1']);
    assert.deepEqual(await probe.listed({ id: others.id }), []);
    const [a, b] = await probe.work.list({ tenantId: probe.tenantId, limit: 2, offset: 0 });
    const counts = await probe.work.count(probe.tenantId);
    assert.deepEqual(
      Array.from(counts, (one) => [one.state, one.count, one.since.getTime()]).sort(),
      [
        ['failed', 1, b?.createdAt.getTime()],
        ['running', 2, a?.createdAt.getTime()],
      ],
    );
  },
};
