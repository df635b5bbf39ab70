import { describe, expect, it } from '@jest/globals';
import { ANSWER, LONG_MS, StoreProbe } from '../../testing/store-probe.js';
import { MemoryStore, type MemoryStoreOptions } from './memory-store.js';

function setUp(options: MemoryStoreOptions) {
  const clock = { now: 0 };
  const probe = new StoreProbe(new MemoryStore({ ...options, now: () => clock.now }));
  const claim = (key: string, lockTtlMs = LONG_MS) =>
    probe.claim({ id: probe.key(key), lockTtlMs });
  const finish = (key: string, { bytes = 0, ttlMs = LONG_MS } = {}) =>
    probe.finish({
      id: probe.key(key),
      answer: { status: 201, payload: Buffer.alloc(bytes) },
      ttlMs,
    });
  const save = (key: string, options = {}) => claim(key).then(() => finish(key, options));
  const keys = async () => (await probe.page())[0].map((row) => row.replace('user/', ''));
  return { clock, probe, claim, finish, save, keys };
}

describe('a full memory store', () => {
  it('drops expired keys, then the longest finished, and never a running one', async () => {
    const { clock, claim, finish, save, keys } = setUp({ maxKeys: 4 });
    await claim('running');
    await claim('slow');
    await save('old');
    await finish('slow');
    await save('brief', { ttlMs: 10 });

    clock.now = 10;
    await claim('a');
    expect(await keys()).toEqual(['a', 'old', 'slow', 'running']);
    await claim('b');
    expect(await keys()).toEqual(['b', 'a', 'slow', 'running']);
    await claim('c');
    expect(await keys()).toEqual(['c', 'b', 'a', 'running']);
  });

  it.each([{ maxKeys: 2 }, { maxBytes: 2000 }])(
    'refuses a new key while running ones fill %j',
    async (limit) => {
      const { clock, probe, claim } = setUp(limit);
      await claim('a', 10);
      await claim('b');
      await expect(claim('c')).rejects.toThrow('full of running keys');
      await expect(probe.finish({ evenIfFree: true })).rejects.toThrow('full of running keys');
      expect(await claim('b')).toMatchObject({ kind: 'running' });

      clock.now = 10;
      expect(await claim('c')).toEqual({ kind: 'won' });
    },
  );

  it("makes room at any tenant's expense", async () => {
    const { probe, save, keys } = setUp({ maxKeys: 1 });
    await save('a');
    await new StoreProbe(probe.store).save();
    expect(await keys()).toEqual([]);
  });

  it('keeps within its bytes, and gets them back from keys that go', async () => {
    const { probe, save, keys } = setUp({ maxBytes: 100_000 });
    for (const key of 'abcd') await save(key, { bytes: 30_000 });
    expect(await keys()).toEqual(['d', 'c', 'b']);

    await probe.store.delete(probe.key('c'));
    await save('e', { bytes: 30_000 });
    expect(await keys()).toEqual(['e', 'd', 'b']);
    await save('f', { bytes: 60_000 });
    expect(await keys()).toEqual(['f', 'e']);
  });

  it('finishes a key whose answer can never fit, and drops nothing for it', async () => {
    const { claim, save, keys } = setUp({ maxBytes: 100_000 });
    await save('small', { bytes: 10 });
    expect(await save('huge', { bytes: 100_000 })).toBe(true);

    expect(await claim('huge')).toMatchObject({
      kind: 'finished',
      answer: { status: 201, payload: Buffer.alloc(0) },
    });
    expect(await keys()).toEqual(['huge', 'small']);
  });

  it('keeps the newest 50,000 of 500,000 keys', async () => {
    const { probe, save } = setUp({});
    for (let n = 0; n < 500_000; n++) await save(`${n}`);

    expect(await probe.store.count(probe.tenantId)).toEqual({ completed: 50_000, inFlight: 0 });
    expect(await probe.page({ offset: 49_999 })).toEqual([['user/450000'], 50_000]);
  });
});

describe('the memory store', () => {
  it('expires each of many keys at its own time', async () => {
    const { clock, probe, save } = setUp({});
    for (let n = 0; n < 101; n++) await save(`${n}`, { ttlMs: ((n * 37) % 101) + 1 });
    for (; clock.now <= 101; clock.now++) {
      expect((await probe.store.count(probe.tenantId)).completed).toBe(101 - clock.now);
    }
  });

  it('holds a payload alone, not the buffer that it was cut from', async () => {
    const { probe } = setUp({});
    await probe.save();
    const [record] = await probe.store.find(probe.id);
    expect(ANSWER.payload.buffer.byteLength).toBeGreaterThan(256);
    expect(record?.answer?.payload.buffer.byteLength).toBe(256);
  });
});
