import { describe, expect, it } from '@jest/globals';
import { LedgerError } from '../../src/idempotency/index.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import { FakeLedger, LOCK_TIMEOUT } from './fake-ledger.js';
import { DATA_TTL, heldWork, ID, pass, Replica, useFakeClock } from './rig.js';

useFakeClock();

describe.each([
  ['without a ledger', () => undefined],
  ['with a ledger', () => new FakeLedger()],
])('the engine %s', (_, createLedger) => {
  const start = () => new Replica(new MemoryStore(), createLedger());

  it.each([201, 422])('replays a %i until it expires', async (status) => {
    const replica = start();
    expect(await replica.send(() => status)).toBe(`ran ${status}`);
    await pass(DATA_TTL - 1);
    expect(await replica.send()).toBe(`replayed ${status} of first`);
    await pass(1);
    expect(await replica.send()).toBe('ran 201');
  });

  it('frees the key of work that failed', async () => {
    const replica = start();
    expect(await replica.send(() => 500)).toBe('ran 500');
    expect(await replica.send()).toBe('ran 201');
  });

  it('refuses a misuse, while the work runs and afterwards', async () => {
    const [replica, { work, end }] = [start(), heldWork()];
    const misuses = () =>
      Promise.all([{ path: '/other' }, { body: 'pen' }].map((c) => replica.send(undefined, c)));
    const first = replica.send(work);
    await pass(0);
    expect(await replica.send()).toBe('in_progress');
    expect(await misuses()).toEqual(['endpoint_mismatch', 'parameters_mismatch']);
    end(201);
    await first;
    expect(await misuses()).toEqual(['endpoint_mismatch', 'parameters_mismatch']);
    expect(replica.runs).toBe(1);
  });

  it('lets a repeat wait for the answer, and run if there is none', async () => {
    for (const [status, outcome] of [
      [201, 'replayed 201 of first'],
      [500, 'ran 201'],
    ] as const) {
      const [replica, { work, end }] = [start(), heldWork()];
      void replica.send(work);
      const repeats = [1000, 5000].map((ms) => replica.send(undefined, { wait: { ms } }));
      await pass(2000);
      end(status);
      await pass(250);
      expect(await Promise.all(repeats)).toEqual(['in_progress', outcome]);
    }
  });

  it('lets work that has nobody to refuse wait out an outage', async () => {
    const replica = start();
    replica.failing.add('claim');
    const event = replica.send(undefined, { wait: { ms: Infinity, persistent: true } });
    await pass(60_000);
    replica.failing.clear();
    await pass(1000);
    expect([await event, replica.events.map(({ type }) => type)]).toEqual(['ran 201', ['ran']]);
  });

  it('runs nothing while the store is away', async () => {
    const replica = start();
    replica.failing.add('claim');
    expect([await replica.send(), replica.runs]).toEqual(['store_unavailable', 0]);
  });
});

describe('a ledger', () => {
  function start() {
    const ledger = new FakeLedger();
    const writing = (status: number) => async () => (
      await ledger.write(`row of ${status}`),
      status
    );
    return { ledger, writing, replica: new Replica(new MemoryStore(), ledger) };
  }

  it.each([
    [201, ['row of 201'], 1],
    [422, [], 1],
    [500, [], 0],
  ])('commits for a %i the rows %j and %i receipt', async (status, rows, receipts) => {
    const { ledger, writing, replica } = start();
    await replica.send(writing(status));
    expect([ledger.rows, ledger.receipts.length]).toEqual([rows, receipts]);
  });

  it('refills a store that has lost the key, until the same expiry', async () => {
    const { ledger, replica } = start();
    await replica.send();
    await pass(1000);
    const other = new Replica(new MemoryStore(), ledger, 'second');
    expect(await other.send()).toBe('replayed 201 of first');
    const [record] = await other.store.find(ID);
    expect(record!.expiresAt).toBe(ledger.receipts[0]!.expiresAt.getTime());
  });

  it("rolls back the second of two holders, who gets the first one's answer", async () => {
    const [{ ledger, writing, replica }, { work, end }] = [start(), heldWork()];
    const other = new Replica(new MemoryStore(), ledger, 'second');
    const slow = other.send(() => (ledger.write('late row'), work()));
    await pass(0);
    await replica.send(writing(201));
    end(200);
    expect([await slow, ledger.rows]).toEqual(['replayed 201 of first', ['row of 201']]);
  });

  it.each([
    ['find', new Error('away')],
    ['insert', LOCK_TIMEOUT],
  ] as const)(
    'that fails on %s is waited for by work that has nobody to refuse',
    async (call, error) => {
      const { ledger, writing, replica } = start();
      ledger.failing.set(call, error);
      const event = replica.send(writing(201), { wait: { ms: Infinity, persistent: true } });
      await pass(2000);
      ledger.failing.clear();
      await pass(1000);
      expect([await event, ledger.rows]).toEqual(['ran 201', ['row of 201']]);
    },
  );

  it('that never commits makes such work end after twenty runs', async () => {
    const { ledger, replica } = start();
    ledger.failing.set('insert', new Error('a deferred constraint'));
    const event = replica.send(undefined, { wait: { ms: Infinity, persistent: true } });
    await pass(60_000);
    expect([await event, replica.runs]).toEqual(['store_unavailable', 20]);
  });

  it('blames the work, not the store, for a transaction that it has broken', async () => {
    const { ledger, replica } = start();
    ledger.failing.set('insert', new LedgerError('a query failed'));
    expect(await replica.send()).toBe('not committed: a query failed');
  });

  it('undoes only the work inside it that fails', async () => {
    const { ledger, writing, replica } = start();
    const outer = async () => (
      await writing(201)(),
      await replica.send(writing(500), { key: 'inner' }),
      201
    );
    expect([await replica.send(outer), ledger.rows]).toEqual(['ran 201', ['row of 201']]);
  });

  it('commits only once the work that has begun inside it has ended, awaited or not', async () => {
    const [{ ledger, replica }, { work, end }] = [start(), heldWork()];
    const begun = heldWork();
    const inner = async () => (begun.end(0), await work(), await ledger.write('inner row'), 201);
    const outer = replica.send(
      () => (void replica.send(inner, { key: 'inner' }), begun.work().then(() => 201)),
    );
    await pass(1000);
    expect(ledger.receipts).toEqual([]);
    end(201);
    expect([await outer, ledger.rows]).toEqual(['ran 201', ['inner row']]);
  });

  it('answers from the receipt when only the reply to the commit was lost', async () => {
    const { ledger, replica } = start();
    ledger.failing.set('commit', new Error('connection reset'));
    expect(await replica.send()).toBe('replayed 201 of first');
  });

  it.each([
    ['find', new Error('away'), 'store_unavailable'],
    ['insert', new Error('away'), 'store_unavailable'],
    ['insert', LOCK_TIMEOUT, 'in_progress'],
  ] as const)('that fails on %s with %s frees the key', async (call, error, refusal) => {
    const { ledger, writing, replica } = start();
    ledger.failing.set(call, error);
    expect([await replica.send(writing(201)), ledger.rows]).toEqual([refusal, []]);
    ledger.failing.clear();
    expect(await replica.send()).toBe('ran 201');
  });
});
