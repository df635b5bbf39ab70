import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { preload, RAN, REPLAYED } from '../crashes/scene.js';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { multipart } from '../support/multipart.js';
import { RawConnection } from '../support/raw-http.js';
import { eventually } from '../support/waiting.js';
import { file, MEDIA, picture, sha256, stored, upload } from './support.js';
import { useS3, useStorage } from './support.js';

const HOUR = 3_600_000;
const s3 = useS3();

/** Arms a gate or a fault of hooks.mjs. */
function arm(cms: CmsProcess, name: string) {
  const path = join(cms.folder, name);
  rmSync(`${path}.reached`, { force: true });
  writeFileSync(path, '');
  return {
    reached: () => eventually(() => expect(existsSync(`${path}.reached`)).toBe(true)),
    open: () => rmSync(path),
  };
}

/** Sweeps as the server would after each of these many hours. */
async function sweep(cms: CmsProcess, ...hours: number[]) {
  const path = join(cms.folder, 'sweep');
  for (const ahead of hours) {
    writeFileSync(path, String(Date.now() + ahead * HOUR));
    cms.signal('SIGUSR2');
    await eventually(() => expect(existsSync(path)).toBe(false));
  }
}

// Neither the storage nor the database knows of the other, so each needs one turn only.
const SETUPS = [
  ['folder', 'sqlite'],
  ['s3', 'postgres'],
] as const;

describe.each(SETUPS)('an upload to %s, on %s', (backEnd, engine) => {
  const storage = useStorage(backEnd === 's3' ? s3 : undefined);
  const nodeArgs = preload('../media/hooks.mjs');
  // The replicas share no store of keys, so only the database stands between two copies.
  const suite = useCms(engine, () => ({ env: storage.env(), nodeArgs }));
  let other: CmsProcess;
  beforeAll(async () => {
    other = await suite.replica();
    await stored(suite.root, file('first.txt', 'first'));
  }, 300_000);

  function newUpload() {
    const [key, content] = [randomUUID(), randomBytes(300_000)];
    const send = (cms = suite.cms) => upload(suite.root.on(cms), [file(key, content)], { key });
    const records = async () => (await ok(suite.root.on(other).get(`${MEDIA}?q=${key}`))).data;
    return {
      send,
      records,
      /** Sends the first half, and waits until some of it is on the disk. */
      async begin() {
        const { body, headers } = multipart(file(key, content));
        const connection = await RawConnection.open(suite.cms.adminUrl);
        const own = { 'content-length': body.length, 'idempotency-key': key };
        connection.send(`POST ${MEDIA}`, { ...suite.root.headers, ...headers, ...own });
        connection.socket.write(body.subarray(0, 150_000));
        await eventually(async () => expect(await strays()).toHaveLength(1));
        return connection;
      },
      async expectOnce(answer: { status: number; body: unknown }) {
        expect(answer).toMatchObject({ status: 201, body: [{ sha256: sha256(content) }] });
        expect(await records()).toEqual(answer.body);
      },
    };
  }

  /** What the storage holds and no record names. */
  async function strays() {
    const rows = await suite.database.query('select id from media');
    return (await storage.contents()).filter((name) => !rows.some(({ id }) => name.includes(id)));
  }

  const nothingStrays = () => eventually(async () => expect(await strays()).toEqual([]));

  async function killAt(point: string, send: () => Promise<unknown>) {
    const gate = arm(suite.cms, point);
    const lost = send().catch(() => 'lost');
    await gate.reached();
    await suite.cms.kill();
    gate.open();
    expect(await lost).toBe('lost');
    await suite.cms.restart();
  }

  async function expectNoTransaction() {
    // SQLite has one writer, so there any write shows it.
    await stored(suite.root.on(other), file('meanwhile.txt', 'a'));
    const open = `select pid from pg_stat_activity where state like 'idle in transaction%'`;
    if (engine !== 'postgres') return;
    await eventually(async () => expect(await suite.database.query(open)).toEqual([]));
  }

  // Whatever has happened, each record has its bytes, and in the end there is nothing else.
  afterEach(async () => {
    // A sweep still under way there would write its row again after the later ones.
    await sweep(suite.cms, 0);
    await sweep(other, 2, 4);
    await nothingStrays();
    expect(await suite.database.query('select * from media_orphans')).toEqual([]);
    const root = suite.root.on(other);
    for (const { url, sha256: digest } of (await ok(root.get(MEDIA))).data) {
      expect(sha256((await root.get(url)).bytes)).toBe(digest);
    }
  });

  it('runs on a retry if the server is killed while the bytes arrive', async () => {
    const write = newUpload();
    await write.begin();
    await expectNoTransaction();
    await suite.cms.restart();
    expect(await write.records()).toEqual([]);
    await sweep(other, 0);
    expect(await strays()).toHaveLength(1);
    await write.expectOnce(await write.send());
  });

  it('leaves nothing, and its key free, if the client is cut off', async () => {
    const write = newUpload();
    (await write.begin()).socket.destroy();
    await nothingStrays();
    await write.expectOnce(await write.send());
  });

  it('runs on a retry if the server is killed between the bytes and the commit', async () => {
    const write = newUpload();
    await killAt('before-commit', write.send);
    expect(await write.records()).toEqual([]);
    expect(await strays()).toContainEqual(expect.stringMatching(/^v1\//));
    const retry = await write.send();
    expect(retry).toMatchObject(RAN);
    await write.expectOnce(retry);
  });

  it('is replayed if the server is killed after the commit', async () => {
    const write = newUpload();
    await killAt('after-commit', write.send);
    const retry = await write.send();
    expect(retry).toMatchObject(REPLAYED);
    await write.expectOnce(retry);
  });

  it('is stored once if two replicas have both stored its bytes', async () => {
    const write = newUpload();
    const gates = [suite.cms, other].map((cms) => arm(cms, 'after-bytes'));
    const sent = Promise.all([write.send(), write.send(other)]);
    for (const gate of gates) await gate.reached();
    expect((await strays()).filter((name) => name.startsWith('v1/'))).toHaveLength(2);
    for (const gate of gates) gate.open();
    for (const answer of await sent) await write.expectOnce(answer);
    await nothingStrays();
  });

  it.each(['before-bytes', 'after-bytes'])('fails if the sweep takes it %s', async (point) => {
    const write = newUpload();
    const gate = arm(suite.cms, point);
    const sent = write.send();
    await gate.reached();
    await expectNoTransaction();
    await sweep(other, 2);
    gate.open();
    expect(await sent).toMatchObject({ status: 503, body: { error: expect.any(String) } });
    expect(await write.records()).toEqual([]);
    await nothingStrays();
    await write.expectOnce(await write.send());
  });

  it('keeps its bytes from a sweep that comes too early, or during its commit', async () => {
    const write = newUpload();
    const [early, late] = [arm(suite.cms, 'after-bytes'), arm(suite.cms, 'before-commit')];
    const sent = write.send();
    await early.reached();
    await sweep(other, 0.9);
    early.open();
    await late.reached();
    const sweeping = sweep(other, 2);
    // On SQLite it waits for the writer, and on PostgreSQL it passes over the locked row.
    if (engine === 'postgres') await sweeping;
    late.open();
    await sweeping;
    await write.expectOnce(await sent);
  });

  it('is refused with 507 while the disk is full', async () => {
    const write = newUpload();
    const fault = arm(suite.cms, 'disk-full');
    const refused = await write.send().finally(fault.open);
    expect(refused).toMatchObject({ status: 507, body: { error: 'the disk for files is full' } });
    expect(await strays()).toEqual([]);
    await write.expectOnce(await write.send());
  });

  it('is refused with 503 while the storage is away, where a delete waits for it', async () => {
    const write = newUpload();
    const doomed = await stored(suite.root, file('doomed.txt', 'a'));
    const unavailable = { status: 503, headers: { 'retry-after': '1' } };
    await storage.away(async () => {
      expect(await write.send()).toMatchObject(unavailable);
      expect(await suite.root.get(doomed.url)).toMatchObject(unavailable);
      await ok(suite.root.delete(`${MEDIA}/${doomed.id}`));
      await eventually(() => expect(suite.cms.output).toContain('left for the next sweep'));
    });
    expect(await write.records()).toEqual([]);
    await write.expectOnce(await write.send());
  });

  it('is resized once for 50 requests, and leaves no size behind a racing delete', async () => {
    const { root, cms } = suite;
    const { id, url } = await stored(root, file('a.png', await picture(900, 600).png().toBuffer()));
    const answers = await Promise.all(
      Array.from({ length: 50 }, () => root.get(`${url}?size=medium`)),
    );
    expect(new Set(answers.map(({ status, bytes }) => status + sha256(bytes)))).toEqual(
      new Set([200 + sha256(answers[0]!.bytes)]),
    );
    expect(readFileSync(join(cms.folder, 'resizes'), 'utf8').match(/medium/g)).toHaveLength(1);

    const gate = arm(cms, 'after-resize');
    const late = root.get(`${url}?size=large`);
    await gate.reached();
    await ok(root.delete(`${MEDIA}/${id}`));
    await sweep(cms, 0);
    expect(String(await storage.contents())).not.toContain(id);
    gate.open();
    await late;
    expect(await strays()).toEqual([expect.stringContaining('large')]);
  });

  it('copies only the original that it is resizing', async () => {
    const { root, cms } = suite;
    const image = file('a.png', await picture(9, 6).png().toBuffer());
    const records: { url: string }[] = await ok(upload(root, [image, image, image, image]));
    const gate = arm(cms, 'after-resize');
    rmSync(join(cms.folder, 'copies'), { force: true });
    const sent = records.map(({ url }) => root.get(`${url}?size=small`));
    await gate.reached();
    gate.open();
    expect((await Promise.all(sent)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    expect(readFileSync(join(cms.folder, 'copies'), 'utf8')).toBe('1111');
  });

  if (backEnd === 'folder') {
    it('is swept although another file refuses to go', async () => {
      const [stuck, free] = await ok(upload(suite.root, [file('a', 'a'), file('b', 'b')]));
      const name = `v1/${stuck.id.slice(-2)}/${stuck.id}.small.webp`;
      const obstacle = join(storage.env().MEDIA_URL.slice('file:'.length), name);
      mkdirSync(obstacle);
      for (const { id } of [stuck, free]) await ok(suite.root.delete(`${MEDIA}/${id}`));
      await sweep(suite.cms, 0, 2, 4);
      const left = await suite.database.query('select id from media_orphans');
      rmSync(obstacle, { recursive: true });
      expect(left).toEqual([{ id: stuck.id }]);
      await sweep(suite.cms, 6, 8);
    });
  }

  it('is 404 for a size that a delete overtakes', async () => {
    const { root, cms } = suite;
    const { id, url } = await stored(root, file('a.png', await picture(9, 6).png().toBuffer()));
    const gate = arm(cms, 'before-resize');
    const late = root.get(`${url}?size=small`);
    await gate.reached();
    await ok(root.delete(`${MEDIA}/${id}`));
    await nothingStrays();
    gate.open();
    expect((await late).status).toBe(404);
  });

  it("loses its bytes with its tenant, and no other tenant's", async () => {
    const { id } = await ok(suite.root.post('/api/admin/tenants', { slug: 'gone', name: 'Gone' }));
    await stored(suite.root.inTenant('gone'), file('a.txt', 'a'));
    await ok(suite.root.delete(`/api/admin/tenants/${id}`));
    await nothingStrays();
  });
});
