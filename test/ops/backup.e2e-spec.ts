import { execFile } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import { requireProgram } from '../support/system-packages.js';
import { A_POST, onceward, POST_TYPE, POSTS } from './support.js';

const run = (program: 'pg_dump' | 'pg_restore', ...args: string[]) =>
  promisify(execFile)(requireProgram(program), args);

describe.each(inThisRun(ENGINES))('backup and restore on %s', (engine) => {
  let redis: RedisServer;
  beforeAll(async () => void (redis = await RedisServer.start()));
  afterAll(() => redis.stop());
  const suite = useCms(engine, () => ({ env: { REDIS_URL: redis.url } }));

  const backup = (file: string) =>
    onceward(['backup', file], {
      cwd: suite.cms.folder,
      env: { DATABASE_URL: suite.database.url },
    });
  const create = (client: ApiClient, key: string) => client.post(POSTS, A_POST, { key });

  /** The steps of docs/cms/operations.md. */
  const steps = {
    sqlite: {
      async backUp(file: string) {
        expect(await backup(file)).toMatchObject({ code: 0, stderr: '' });
        expect(statSync(file).mode & 0o777).toBe(0o600);
      },
      restore: (file: string, url: string) => copyFileSync(file, url.replace('sqlite:', '')),
    },
    postgres: {
      backUp: (file: string) =>
        run('pg_dump', '--format=custom', `--file=${file}`, suite.database.url),
      restore: (file: string, url: string) =>
        run('pg_restore', '--no-owner', '--single-transaction', `--dbname=${url}`, file),
    },
  }[engine];

  it('brings back one moment: writes with their receipts, and none without', async () => {
    const file = join(suite.cms.folder, 'copy');
    await ok(suite.root.post('/api/admin/schemas', POST_TYPE));
    const before = await create(suite.root, 'before');

    let writing = true;
    const writer = (async () => {
      for (let n = 0; writing; n++) await ok(create(suite.root, `during-${n}`));
    })();
    await steps.backUp(file).finally(() => (writing = false));
    await writer;
    const lost = await ok(create(suite.root, 'after'));
    await suite.cms.kill('SIGTERM');

    const restored = await suite.host.create();
    await steps.restore(file, restored.url);
    const [counts] = await restored.query(`select
      (select count(*) from entries) as entries,
      (select count(*) from receipts) as receipts,
      (select count(*) from audit_log where action = 'entry.create') as audited`);
    expect(counts).toMatchObject({ receipts: counts.entries, audited: counts.entries });

    // Redis still holds the response to a write that the restore has taken back.
    const cms = await suite.replica({ env: { DATABASE_URL: restored.url } });
    const root = suite.root.on(cms);
    expect((await root.get(`${POSTS}/${lost.id}`)).status).toBe(404);
    const again = await create(root, 'after');
    expect([again.status, again.headers['idempotency-replayed']]).toEqual([201, 'false']);
    await ok(root.get(`${POSTS}/${again.body.id}`));
    const replay = await create(root, 'before');
    expect([replay.text, replay.headers['idempotency-replayed']]).toEqual([before.text, 'true']);
    await ok(root.get(`${POSTS}/${before.body.id}`));

    // An ordinary restart leaves the store alone.
    await cms.restart();
    expect((await ok(root.get('/api/admin/idempotency/stats'))).completed).toBe(2);
  }, 180_000);

  if (engine === 'postgres') {
    it('points `onceward backup` to pg_dump', async () => {
      const stderr = expect.stringContaining('pg_dump --format=custom');
      expect(await backup('refused')).toMatchObject({ code: 1, stderr });
    });
  } else {
    it('overwrites nothing, and leaves nothing behind when it fails', async () => {
      const { folder } = suite.cms;
      writeFileSync(join(folder, 'taken'), 'not a database, but somebody needs it');
      const files = readdirSync(folder);
      const failures = await Promise.all([
        backup('taken'),
        backup('no/such/folder'),
        onceward(['backup', 'new'], { cwd: folder, env: { DATABASE_URL: 'sqlite:taken' } }),
      ]);
      expect(failures).toMatchObject([
        { code: 1, stderr: expect.stringContaining('already exists') },
        { code: 1, stderr: expect.stringContaining('no such file or directory') },
        { code: 1, stderr: expect.stringContaining('not a database') },
      ]);
      expect(readdirSync(folder)).toEqual(files);
      expect(readFileSync(join(folder, 'taken'), 'utf8')).toContain('somebody needs it');
    });
  }
});
