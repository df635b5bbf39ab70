import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { ENGINES, inThisRun } from '../support/cms-suite.js';
import { KEYS, preload, RAN, Scene, TYPES } from './scene.js';

describe.each(inThisRun(ENGINES))('two replicas with memory stores, on %s', (engine) => {
  const scene = new Scene(engine, { env: { REDIS_URL: undefined } });
  const { suite } = scene;
  let other: CmsProcess;

  beforeAll(async () => {
    other = await suite.replica({ nodeArgs: preload('halts.mjs') });
    const { backend } = await ok(suite.root.on(other).get(`${KEYS}/stats`));
    expect(backend).toMatchObject({ backend: 'memory', shared: false });
  });

  it.each(TYPES)('commit one %s when both hold its key', async (type) => {
    const write = scene.write('before-route', type);
    const { answer } = await write.sendUntilHalted(other);
    const winner = await write.send().finally(() => other.signal('SIGCONT'));

    await write.expectOnce(winner, await answer, await write.send(other));
  });

  it('give twins that race each other one answer', async () => {
    const races = Array.from({ length: 20 }, async (_, n) => {
      const write = scene.write('twin', TYPES[n % 2]);
      const twins = await Promise.all([write.retry(), write.retry(other)]);
      if (twins[0].headers['idempotency-replayed'] === 'true') twins.reverse();
      await write.expectOnce(...twins);
    });
    await Promise.all(races);
  });

  it('after a crash, replay what had committed and run at once what had not', async () => {
    const [committed, cutOff] = [scene.write(), scene.write('before-commit')];
    const first = await committed.send(other);
    await cutOff.sendUntilHalted(other);
    await other.kill();

    const retry = await cutOff.send();
    expect(retry).toMatchObject(RAN);
    await cutOff.expectOnce(retry);
    await committed.expectOnce(first, await committed.send());
  });
});
