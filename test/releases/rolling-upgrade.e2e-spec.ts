import { beforeAll, describe, expect, it } from '@jest/globals';
import { field, TestType } from '../content/support.js';
import { IN_PROGRESS, RAN, replayOf, Scene } from '../crashes/scene.js';
import { onceward } from '../ops/support.js';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { fromRelease, RELEASE } from '../support/release-build.js';

describe(`replicas of ${RELEASE} and of this build, on one Redis and PostgreSQL`, () => {
  const scene = new Scene('postgres', { main: fromRelease('dist/main.js') });
  const { suite } = scene;
  const replicas = {} as Record<string, CmsProcess>;

  beforeAll(async () => {
    replicas.old = suite.cms;
    // It migrates the database under the old one.
    replicas.new = await suite.replica({ main: undefined });
  }, 300_000);

  it('has the old one serve again after at most one 503 on each connection', async () => {
    const [{ connections }] = await suite.database.query(
      `select count(*) as connections from pg_stat_activity where application_name = 'onceward'
      and backend_start < (select min(applied_at)::timestamptz from migrations where name = 'outbox')`,
    );
    // A statement that it prepared fails once a column has been added to its result.
    const write = scene.write();
    let answer = await write.send(replicas.old);
    for (let left = Number(connections); answer.status === 503 && left > 0; left--) {
      answer = await write.send(replicas.old);
    }
    await write.expectOnce(answer, await write.retry(replicas.new));
    // Its other connections have yet to fail, and would in whichever test came to use them.
    await replicas.old!.restart();
  });

  describe.each([
    ['old', 'new'],
    ['new', 'old'],
  ])('a key that goes to the %s one, and then to the %s', (first, second) => {
    it('is replayed from Redis, and from its receipt', async () => {
      const write = scene.write();
      const answer = await write.send(replicas[first]);
      const fromRedis = await write.retry(replicas[second]);
      await scene.redis.flushall();
      await write.expectOnce(answer, fromRedis, await write.send(replicas[second]));
      expect((await write.send(replicas[second], {}, 'another')).status).toBe(422);
    });

    it('is refused while it runs', async () => {
      const write = scene.write();
      const unblock = await suite.database.blockWrites('entries');
      const running = write.send(replicas[first]);
      await scene.untilBlocked(1);
      const refusal = await write.send(replicas[second]).finally(unblock);
      expect(refusal).toMatchObject(IN_PROGRESS);
      await write.expectOnce(await running, await write.retry(replicas[second]));
    });

    it('commits once when Redis forgets the claim, and both run it', async () => {
      const write = scene.write();
      const unblock = await suite.database.blockWrites('entries');
      const running = [write.send(replicas[first])];
      await scene.untilBlocked(1);
      await scene.redis.flushall();
      running.push(write.send(replicas[second]));
      await scene.untilBlocked(2).finally(unblock);
      await Promise.all(running);
      await write.expectOnce(
        await write.retry(replicas[first]),
        await write.retry(replicas[second]),
      );
    });

    it.each([
      ['a sealed answer', '/api/admin/api-keys', { name: 'importer', roles: ['editor'] }],
      ['a small bulk', '/api/v1/content/order/bulk', { items: [{ ref: 'one' }] }],
      [
        'a bulk over 64 KiB',
        '/api/v1/content/order/bulk',
        { items: [{ ref: 'x'.repeat(80_000) }] },
      ],
    ])('is replayed with %s', async (_, path, body) => {
      const options = { key: scene.newKey(), headers: { prefer: 'wait=10' } };
      const answer = await suite.root.on(replicas[first]!).post(path, body, options);
      expect(answer).toMatchObject({ status: 201, ...RAN });
      const repeat = await suite.root.on(replicas[second]!).post(path, body, options);
      expect(repeat).toMatchObject(replayOf(answer));
    });

    it("can be cleared by the other's admin", async () => {
      const write = scene.write();
      await write.send(replicas[first]);
      await write.until('finished');
      await ok(suite.root.on(replicas[second]!).delete(`/api/admin/idempotency/${write.key}`));
      expect(await write.send(replicas[first])).toMatchObject(RAN);
    });
  });

  it('searches and sorts what the old one wrote once `onceward reindex` has run', async () => {
    const [before, now] = [suite.root.on(replicas.old!), suite.root.on(replicas.new!)];
    const fields = [field('title'), field('price', 'number', { indexed: true })];
    const type = await TestType.define(now, fields);
    const changed = await type.add({ title: 'balloon', price: 1 });
    const deleted = await type.add({ title: 'zeppelin', price: 2 });
    const added = await type.as(before).add({ title: 'zeppelin', price: 3 });
    await ok(type.as(before).put(changed, { title: 'zeppelin', price: 4 }));
    await ok(type.as(before).delete(deleted));
    expect([await type.ids(), await type.ids('?q=zeppelin')]).toEqual([[added, changed], []]);

    const env = { DATABASE_URL: suite.database.url };
    expect(await onceward(['reindex'], { cwd: suite.cms.folder, env })).toMatchObject({ code: 0 });
    expect(await type.ids('?q=zeppelin&sort=-price')).toEqual([changed, added]);
    expect(await type.ids('?q=balloon')).toEqual([]);
  });

  it('can go back to the old one, which starts on the migrated database', async () => {
    const write = scene.write();
    const answer = await write.send(replicas.new);
    await replicas.new!.kill('SIGTERM');
    await replicas.old!.restart();
    await write.expectOnce(answer, await write.send(replicas.old));
    expect(await scene.write().send(replicas.old)).toMatchObject({ status: 201, ...RAN });
  });
});
