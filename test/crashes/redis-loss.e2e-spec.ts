import { afterEach, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { KEYS, preload, RAN, Scene, UNAVAILABLE, Write } from './scene.js';

const mismatch = (code: string) => ({ status: 422, headers: { 'idempotency-error': code } });

describe.each(inThisRun(ENGINES))('the loss of Redis, on %s', (engine) => {
  const scene = new Scene(engine, { nodeArgs: preload('halts.mjs') });
  const { suite } = scene;

  afterEach(async () => {
    scene.redis.resume();
    suite.cms.signal('SIGCONT');
    await eventually(() => ok(suite.root.get(`${KEYS}/stats`)));
  });

  /** A write that has committed, and of which the store knows nothing. */
  async function forgottenWrite() {
    const write = scene.write();
    const first = await write.send();
    await scene.redis.flushall();
    return { write, first };
  }

  it('wiped: a receipt answers the retry, and refills the store until its own expiry', async () => {
    const { write, first } = await forgottenWrite();
    await write.expectOnce(first, await write.send());

    expect(await write.stateInStore()).toBe('finished');
    const [receipt] = await write.receipts();
    const { expires_at } = await ok(suite.root.get(`${KEYS}/${write.key}`));
    expect(Math.abs(Date.parse(expires_at) - Number(receipt.expires_at))).toBeLessThan(2000);
  });

  it('wiped: a receipt alone refuses other parameters and another endpoint', async () => {
    const { write, first } = await forgottenWrite();
    expect(await write.send(suite.cms, {}, 'other')).toMatchObject(mismatch('parameters_mismatch'));

    await scene.redis.flushall();
    expect(await new Write(suite, write.key, '/api/v1/content/invoice').send()).toMatchObject({
      ...mismatch('endpoint_mismatch'),
      body: { original_method: 'POST', original_path: '/api/v1/content/order' },
    });
    await write.expectOnce(first, await write.send());
  });

  it('wiped: an admin finds the receipt, and deleting it lets the key run again', async () => {
    const { write, first } = await forgottenWrite();
    expect(await ok(suite.root.get(`${KEYS}/${write.key}`))).toMatchObject({
      completed: true,
      status_code: 201,
      body: first.text,
    });

    await ok(suite.root.delete(`${KEYS}/${write.key}`));
    expect(await write.receipts()).toEqual([]);
    expect(await write.send()).toMatchObject(RAN);
    expect(await write.entries()).toHaveLength(2);
  });

  it('frozen: nothing runs, and the retry runs once it thaws', async () => {
    const write = scene.write();
    scene.redis.pause();
    expect(await write.send()).toMatchObject(UNAVAILABLE);
    expect([await write.entries(), await write.receipts()]).toEqual([[], []]);

    scene.redis.resume();
    await eventually(() => ok(suite.root.get(`${KEYS}/stats`)));
    const retry = await write.send();
    expect(retry).toMatchObject(RAN);
    await write.expectOnce(retry);
  });

  it.each([
    ['frozen', 'pause', 'resume'],
    ['dead', 'kill', 'restart'],
  ] as const)('%s at the save: the client has its answer, and keeps it', async (_, lose, mend) => {
    const write = scene.write('before-commit');
    const { answer } = await write.sendUntilHalted(suite.cms);
    await scene.redis[lose]();
    suite.cms.signal('SIGCONT');
    const first = await answer;
    expect(first).toMatchObject(RAN);
    expect(await write.send()).toMatchObject(UNAVAILABLE);

    await scene.redis[mend]();
    await write.expectOnce(first, await write.retry());
  });
});
