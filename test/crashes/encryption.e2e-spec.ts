import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { ENGINES, inThisRun } from '../support/cms-suite.js';
import { Scene, UNAVAILABLE, type Write } from './scene.js';

const OLD = 'the secret that is being rotated out';
const NEW = 'the secret that is being rotated in';

describe.each(inThisRun(ENGINES))('encrypted answers, on %s', (engine) => {
  const scene = new Scene(engine);
  const sealWith = (...secrets: string[]) =>
    scene.suite.cms.restart({ IDEMPOTENCY_ENCRYPT: 'true', IDEMPOTENCY_SECRETS: secrets.join() });

  /** Where the entry's id can be read. It is in the answer's body and in its `Location`. */
  async function placesInTheClear(write: Write) {
    expect(await write.stateInStore()).toBe('finished');
    await scene.redis.command('CONFIG', 'SET', 'rdbcompression', 'no');
    await scene.redis.command('SAVE');
    const [[id], [receipt]] = [await write.entries(), await write.receipts()];
    const places = {
      redis: readFileSync(join(scene.redis.folder, 'dump.rdb')),
      receipt: Buffer.concat(Object.values(receipt).map(toBytes)),
    };
    return Object.entries(places).flatMap(([place, bytes]) => (bytes.includes(id) ? [place] : []));
  }

  it('are in the clear neither in Redis nor in a receipt, through a rotation', async () => {
    const [plain, old, recent] = [scene.write(), scene.write(), scene.write()];
    await plain.send();
    expect(await placesInTheClear(plain)).toEqual(['redis', 'receipt']);

    await sealWith(OLD);
    const oldAnswer = await old.send();
    expect(await placesInTheClear(old)).toEqual([]);

    await sealWith(NEW, OLD);
    await scene.redis.flushall();
    const recentAnswer = await recent.send();
    await old.expectOnce(oldAnswer, await old.send());
    expect([await placesInTheClear(old), await placesInTheClear(recent)]).toEqual([[], []]);

    await sealWith(NEW);
    await scene.redis.flushall();
    await recent.expectOnce(recentAnswer, await recent.send());
    expect(await old.send()).toMatchObject(UNAVAILABLE);
    await old.expectOnce(oldAnswer);
  }, 180_000);
});

function toBytes(value: unknown) {
  return typeof value === 'object' ? Buffer.from(value as ArrayBuffer) : Buffer.from(String(value));
}
