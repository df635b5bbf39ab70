import { describe, expect, it } from '@jest/globals';
import type { ReceiptLedger } from '../../src/idempotency/index.js';
import { describeOutboxContract } from '../../src/idempotency/testing/index.js';
import { MemoryOutboxTable } from './memory-outbox-table.js';

type Table = MemoryOutboxTable & Record<string, any>;

/** A ledger that has no transactions: each write commits at once. */
function ledgerWith(flaw: (sound: Table) => object) {
  const table = new MemoryOutboxTable();
  const { work: flawOfWork, ...flawOfOutbox } = flaw(boundTo(table)) as any;
  const outbox = Object.assign(table, flawOfOutbox);
  const work = Object.assign(Object.create(table.work), flawOfWork);
  return {
    outbox,
    work,
    transaction: (run) => run(),
    isLockTimeout: () => false,
  } as unknown as ReceiptLedger;
}

function boundTo(table: MemoryOutboxTable) {
  const sound: any = MemoryOutboxTable.prototype;
  return new Proxy({} as Table, {
    get: (_, name) => (typeof table[name] === 'function' ? sound[name].bind(table) : table[name]),
  });
}

function caseOf(title: string, ledger: ReceiptLedger) {
  const cases = new Map<string, () => Promise<void>>();
  describeOutboxContract('a flawed table', {
    createLedger: () => ledger,
    describe: (_, body) => body(),
    it: (name, body) => cases.set(name, body),
  });
  return { titles: [...cases.keys()], run: cases.get(title)! };
}

const adding = (change: (message: any) => object) => (sound: Table) => ({
  add: (message) => sound.add({ ...message, ...change(message) }),
});
const leasing = (change: (...args: any[]) => any[]) => (sound: Table) => ({
  lease: (...args) => (sound.lease as any)(...change(...args)),
});
const settling = (change: object) => (sound: Table) => ({
  settle: (all) => sound.settle(all.map((one) => ({ ...one, ...change }))),
});
const noFlaw = () => ({});
const noGroups = () => ({ isFirstInLine: () => true });

/** For each case, a flaw that it must find. Those that need transactions find their absence. */
const FLAWS: Record<string, (sound: Table) => object> = {
  'gives back a committed message whole': adding(({ body }) => ({ body: body.trim() })),
  'has no message from a transaction that rolled back': noFlaw,
  'leases only the topics asked for, each up to its limit': leasing((limits, ...rest) => [
    new Map([...limits.keys()].map((topic) => [topic, 3])),
    ...rest,
  ]),
  'leases first what has been due longest': (sound) => ({
    add: (m) => sound.add(m).then(() => (sound.rows.at(-1)!.dueAt = -sound.rows.length)),
  }),
  'gives each message to one of many relays that ask at once': leasing((l, o, _, b) => [
    l,
    o,
    0,
    b,
  ]),
  'keeps a message back until its time': adding(() => ({ at: undefined })),
  'leases a message again once its lease has run out': leasing((l, o, _, b) => [l, o, Infinity, b]),
  'renews a lease': () => ({ renew: async () => undefined }),
  'ignores the former holder of a message': (sound) => ({
    heldBy: ({ id }) => sound.rows.find((row) => row.id === id),
  }),
  'settles each message of a batch in its own way, and only once': settling({ delayMs: 0 }),
  'leases no more of a topic once its bodies have enough bytes': leasing((l, o, t) => [
    l,
    o,
    t,
    1e9,
  ]),
  'counts no attempt that was postponed or released': settling({ kind: 'retry' }),
  'keeps the place of a message that was released': settling({ kind: 'postponed' }),
  'leases suspects apart and one at a time, until an attempt has ended': settling({
    kind: 'retry',
  }),
  "keeps a message with its tenant, and from another's admin": (sound) => ({
    discard: (id) => sound.discard(id),
  }),
  'counts a topic, and says since when its oldest message is pending': (sound) => ({
    count: () => sound.count({}),
  }),
  'lists dead messages, the latest first': (sound) => ({
    listDead: (query) => sound.listDead({ ...query, offset: 0 }),
  }),
  'retries a dead message under its id, and no other message': (sound) => ({
    retry: sound.discard,
  }),
  'discards a dead message, and no other message': () => ({ discard: async () => true }),
  'leases a group one message at a time and in order, across topics': noGroups,
  'orders a group by its commits': noFlaw,
  'leases a message that commits after the one before it was handled': () => ({
    isFirstInLine: ({ body }) => body === 'before',
  }),
  'holds a group back behind a message that failed, and no other': noGroups,
  'keeps the first of a group back until its time': adding(() => ({ at: undefined })),
  'lets a group go on after a dead message, whose retry joins the end': (sound) => ({
    retry: (id) => sound.retry(id).then(() => sound.rows.unshift(sound.rows.pop()!)),
  }),
  'strands nothing while writers and a relay race in two groups': noFlaw,
  'lists new work as running, and neither leases nor counts it': ({ work }) => ({
    work: { add: (row, owner) => work.add(row, owner, 0) },
  }),
  'has no work from a transaction that rolled back': noFlaw,
  'gives work to a relay once its lease has run out': () => ({ lease: async () => [] }),
  'lets only the last taker hold or remove work': ({ work }) => ({
    work: { remove: (id) => work.remove(id) },
  }),
  'keeps parked work from relays and takers until it is restarted': settling({
    kind: 'retry',
    delayMs: 0,
  }),
  'voids the lease of work that is restarted': () => ({ work: { restart: async () => true } }),
  "lists and counts one tenant's work, oldest first": ({ work }) => ({
    work: { list: async (query) => (await work.list(query)).reverse() },
  }),
};

describe('the outbox contract', () => {
  it('has a flaw here for each of its cases', () => {
    expect(Object.keys(FLAWS)).toEqual(caseOf('', ledgerWith(noFlaw)).titles);
  });

  it.each(Object.entries(FLAWS))('can fail in: %s', async (title, flaw) => {
    if (flaw !== noFlaw) await caseOf(title, ledgerWith(noFlaw)).run();
    await expect(caseOf(title, ledgerWith(flaw)).run()).rejects.toMatchObject({
      code: 'ERR_ASSERTION',
    });
  });
});
