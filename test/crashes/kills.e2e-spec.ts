import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { ENGINES_AND_POOLER, inThisRun } from '../support/cms-suite.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { IN_PROGRESS, KEYS, preload, RAN, REPLAYED, Scene } from './scene.js';

const LOCK_TTL_MS = 4000;

describe.each(inThisRun(ENGINES_AND_POOLER))('a server that is killed, on %s', (engine) => {
  const scene = new Scene(engine);
  let victim: CmsProcess;
  let toRedis: TcpProxy;

  beforeAll(async () => {
    toRedis = await TcpProxy.start(scene.redis.port);
    victim = await scene.suite.replica({
      nodeArgs: preload('halts.mjs'),
      env: {
        REDIS_URL: `redis://127.0.0.1:${toRedis.port}`,
        IDEMPOTENCY_LOCK_TTL: `${LOCK_TTL_MS}ms`,
        // It must still be waiting for its save when it is killed.
        IDEMPOTENCY_STORE_TIMEOUT: '1m',
      },
    });
  });
  beforeEach(async () => {
    toRedis.dropRequests = toRedis.dropReplies = false;
    if (!victim.running) await victim.restart();
    // From here on Redis knows the scripts, and a save is one command.
    await ok(scene.write().send(victim));
  });
  afterAll(() => toRedis.stop());

  /** The save is the first command to Redis that holds the answer. */
  const loseAtSave = (key: string, what: 'dropRequests' | 'dropReplies') =>
    new Promise<void>((resolve) => {
      toRedis.onRequest = (chunk) => {
        if (!chunk.includes(`"ref":"${key}"`)) return;
        toRedis[what] = true;
        resolve();
      };
    });

  it('before the commit leaves nothing, and holds the key for one lock TTL at most', async () => {
    const write = scene.write('before-commit');
    const { answer } = await write.sendUntilHalted(victim);
    const [claim, refusal] = await Promise.all([
      ok(scene.suite.root.get(`${KEYS}/${write.key}`)),
      write.send(),
      victim.kill(),
    ]);

    await expect(answer).rejects.toThrow();
    expect(refusal).toMatchObject(IN_PROGRESS);
    expect(Date.parse(claim.expires_at)).toBeLessThanOrEqual(Date.now() + LOCK_TTL_MS);
    expect([await write.entries(), await write.receipts()]).toEqual([[], []]);

    const retry = await write.retry();
    expect(retry).toMatchObject(RAN);
    await write.expectOnce(retry, await write.send());
  });

  it('between the commit and the save leaves a receipt, which answers the retry', async () => {
    const write = scene.write();
    const saving = loseAtSave(write.key, 'dropRequests');
    const cutOff = expect(write.send(victim)).rejects.toThrow();
    await saving;
    await victim.kill();
    await cutOff;
    expect(await write.stateInStore()).not.toBe('finished');

    const retry = await write.retry();
    expect(retry).toMatchObject(REPLAYED);
    await write.expectOnce(retry, await write.send());
    expect(await write.stateInStore()).toBe('finished');
  });

  it('between the save and the sending leaves an answer that is replayed at once', async () => {
    const write = scene.write();
    const saving = loseAtSave(write.key, 'dropReplies');
    const cutOff = expect(write.send(victim)).rejects.toThrow();
    await saving;
    await write.until('finished');
    await victim.kill();
    await cutOff;

    const retry = await write.send();
    expect(retry).toMatchObject(REPLAYED);
    await write.expectOnce(retry);
  });
});
