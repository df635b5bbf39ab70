import { describe, expect, it, jest } from '@jest/globals';
import { heldWork, ID, LOCK_TTL, MAX_AGE, pass, Replica, useFakeClock } from './rig.js';

useFakeClock();

async function startHolding() {
  const holder = new Replica();
  const other = new Replica(holder.store, undefined, 'second');
  const { work, end } = heldWork();
  const running = holder.send(work);
  await pass(0);
  const lost = () => holder.events.filter(({ type }) => type === 'claim_lost').length;
  return { holder, other, lost, finish: (status = 201) => (end(status), running) };
}

describe('a claim', () => {
  it('is renewed while its work runs, with one warning', async () => {
    const { holder, other } = await startHolding();
    await pass(5 * LOCK_TTL);
    expect(await other.send()).toBe('in_progress');
    expect(holder.warnings).toEqual([expect.stringContaining('outlived its lock')]);
  });

  it('lapses one lock TTL after its greatest age', async () => {
    const { other } = await startHolding();
    await pass(MAX_AGE);
    expect(await other.send()).toBe('in_progress');
    await pass(LOCK_TTL);
    expect(await other.send()).toBe('ran 201');
  });

  it.each([200, 500])("that was taken leaves its successor's answer at a %i", async (status) => {
    const { holder, other, lost, finish } = await startHolding();
    holder.failing.add('renew');
    await pass(LOCK_TTL);
    expect(await other.send()).toBe('ran 201');
    holder.failing.clear();
    await pass(LOCK_TTL);
    await finish(status);
    expect([await holder.send(), lost()]).toEqual(['replayed 201 of second', 1]);
  });

  it('that lapsed in an outage is taken back', async () => {
    const { holder, other, lost } = await startHolding();
    holder.failing.add('renew');
    await pass(2 * LOCK_TTL);
    holder.failing.clear();
    await pass(LOCK_TTL / 3);
    expect([await other.send(), lost()]).toEqual(['in_progress', 0]);
  });

  it('that lapses while its answer is on the way still gets it saved', async () => {
    const { holder, other, lost, finish } = await startHolding();
    const save = holder.store.finish.bind(holder.store);
    jest.spyOn(holder.store, 'finish').mockImplementationOnce(async (...args) => {
      await pass(LOCK_TTL);
      return save(...args);
    });
    expect(await finish()).toBe('ran 201');
    expect([await other.send(), lost()]).toEqual(['replayed 201 of first', 0]);
  });

  it('that an admin deleted is not taken back, and its answer is not saved', async () => {
    const { holder, lost, finish } = await startHolding();
    await holder.store.delete(ID);
    await pass(LOCK_TTL / 3);
    expect(await finish()).toBe('ran 201');
    expect([await holder.store.peek(ID), lost()]).toEqual([undefined, 1]);
  });
});

describe('a store call that failed', () => {
  it('keeps the key held until the save has been made good', async () => {
    const { holder, other, finish } = await startHolding();
    holder.failing.add('finish');
    expect(await finish()).toBe('ran 201');
    await pass(3 * LOCK_TTL);
    expect([await other.send(), await holder.send()]).toEqual(['in_progress', 'store_unavailable']);
    holder.failing.clear();
    await pass(100);
    expect(await other.send()).toBe('replayed 201 of first');
  });

  it("is made good before the key's next claim", async () => {
    const { holder, finish } = await startHolding();
    holder.failing.add('release');
    await finish(500);
    holder.failing.clear();
    expect(await holder.send()).toBe('ran 201');
  });

  it('is tried once more at shutdown', async () => {
    const { holder, other, finish } = await startHolding();
    holder.failing.add('finish');
    await finish();
    holder.failing.clear();
    await holder.locks.close();
    expect(await other.send()).toBe('replayed 201 of first');
  });
});
