import { describe, expect, it } from '@jest/globals';
import { ENGINES_AND_POOLER } from '../support/cms-suite.js';
import { preload, RAN, replayOf, Scene, UNAVAILABLE } from './scene.js';

describe.each(ENGINES_AND_POOLER)('what a keyed request commits, on %s', (engine) => {
  const scene = new Scene(engine, { nodeArgs: preload('late-errors.mjs') });
  const query = (sql: string) => scene.suite.database.query(sql);

  it('a 4xx: its receipt, and what the route would have kept without a key', async () => {
    const write = scene.write('once-402');
    const first = await write.send();

    expect(first.status).toBe(402);
    expect(await write.receipts()).toMatchObject([{ status: 402 }]);
    await scene.redis.flushall();
    expect(await write.send()).toMatchObject(replayOf(first));
    expect(await write.entries()).toHaveLength(1);
  });

  it('a 5xx: nothing, and the retry runs at once', async () => {
    const write = scene.write('once-502');

    expect((await write.send()).status).toBe(502);
    expect([await write.entries(), await write.receipts()]).toEqual([[], []]);
    const retry = await write.send();
    expect(retry).toMatchObject(RAN);
    await write.expectOnce(retry);
  });

  it('without a ledger to read: nothing, while the store still replays', async () => {
    const [stored, fresh] = [scene.write(), scene.write()];
    const first = await stored.send();

    await query('alter table receipts rename to hidden');
    const [replay, refusal] = await Promise.all([stored.send(), fresh.send()]);
    await query('alter table hidden rename to receipts');

    await stored.expectOnce(first, replay);
    expect(refusal).toMatchObject(UNAVAILABLE);
    expect([await fresh.entries(), await fresh.stateInStore()]).toEqual([[], 'free']);
  });
});
