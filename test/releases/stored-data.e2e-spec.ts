import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { CmsProcess, PASSWORD } from '../support/cms-process.js';
import { RedisServer } from '../support/redis-server.js';
import { DatabaseHost, ENGINES, type TestDatabase } from '../support/test-database.js';
import { Subscriber, TO_LOOPBACK } from '../webhooks/subscriber.js';
import { describeLibrary } from './library-checks.js';
import { SUBSCRIBER_ADDRESS } from './library-scenario.js';
import { FIXTURES, OPERATOR_SECRET } from './recording.js';
import { restoreRecords } from './redis-records.js';
import type { Exchange } from './transcript.js';

const KEYS = '/api/admin/idempotency';
const STARTED_AT = Date.now();
const CASES = FIXTURES.flatMap((each) =>
  ENGINES.map((engine) => [each.release, engine, each] as const),
);

describe.each(CASES)('what %s left in Redis and %s', (_, engine, fixtures) => {
  const recording = fixtures.recording(engine);
  const { writes, reads } = recording;
  const written = (key: string) => writes.find((write) => write.key === key)!;
  let host: DatabaseHost;
  let database: TestDatabase;
  let redis: RedisServer;
  let cms: CmsProcess;
  let subscriber: Subscriber;
  let mediaFolder: string;

  const root = () => cms.anonymous.with(written('tenant').caller);
  const send = ({ caller, method, path, body, key }: Exchange) =>
    cms.anonymous.with(caller).send(method, path, body, { key });

  beforeAll(async () => {
    [host, redis] = await Promise.all([DatabaseHost.start(engine), RedisServer.start()]);
    database = await host.create();
    await fixtures.restore(engine, database);
    if (recording.library) {
      await database.query(`insert into outbox_dead (id, topic, attempts, died_at, error, body)
        select id, topic, 1, not_before, 'dead', replace(body, '"tenant_id":"', '"tenant_id":"other-')
        from outbox where topic = 'webhook.delivery'`);
    }
    mediaFolder = mkdtempSync(join(tmpdir(), 'onceward-media-'));
    fixtures.restoreMedia(engine, mediaFolder);
    subscriber = await Subscriber.start();
    cms = await CmsProcess.start({
      redirects: { [SUBSCRIBER_ADDRESS]: subscriber.port },
      nodeArgs: ['--import', new URL('set-clock.mjs', import.meta.url).href],
      env: {
        DATABASE_URL: database.url,
        REDIS_URL: redis.url,
        MEDIA_URL: `file:${mediaFolder}`,
        ...TO_LOOPBACK,
        IDEMPOTENCY_SECRETS: OPERATOR_SECRET,
        TEST_CLOCK_MS: String(recording.endedAt),
      },
    });
  }, 300_000);
  afterAll(async () => {
    subscriber?.stop();
    await Promise.all([cms?.stop(), redis?.stop(), host?.stop()]);
    if (mediaFolder) rmSync(mediaFolder, { recursive: true });
  });

  if (recording.library) {
    it('gives its dead messages to the tenant that they name', async () => {
      const owners = await database.query('select distinct tenant_id from outbox_dead');
      expect(owners).toEqual([{ tenant_id: expect.stringMatching(/^other-./) }]);
      expect((await ok(root().get(`${KEYS}/ops/messages`))).data).toEqual([]);
    });
  }

  /** A trigger makes a group's next message due by SQLite's own clock, which can't be set back. */
  async function alignOutboxClock() {
    if (engine !== 'sqlite') return;
    await database.query(`update outbox set due_at = not_before
      where owner is null and due_at between ${STARTED_AT} and ${Date.now()} returning id`);
  }

  async function expectSameReads() {
    for (const read of reads) {
      const { path, answer } = read;
      // An answer may have gained members, but no list an item.
      expect({ path, ...(await send(read)) }).toMatchObject({
        path,
        status: answer.status,
        body: answer.body,
      });
    }
  }

  function itReplaysEveryKey() {
    // One recorded write has a parameter that no route knows, so it is refused before its key is read.
    const known = writes.filter(({ path }) => !path.includes('?source='));
    it.each(known)('replays $key on $path', async (write) => {
      const { status, text, headers } = write.answer;
      const replay = await send(write);
      expect(replay).toMatchObject({ status, text, headers: { 'idempotency-replayed': 'true' } });
      expect(replay.headers.location).toBe(headers.location);
    });

    it.each(['author', 'sealed', 'small-bulk'])('refuses %s with another body', async (key) => {
      const { headers } = await send({
        ...written(key),
        body: key === 'small-bulk' ? { items: [{}] } : { data: {} },
      });
      expect(headers['idempotency-error']).toBe('parameters_mismatch');
    });

    it('has written nothing again', expectSameReads);
  }

  it('is read as it was, with the tokens and API keys of then', expectSameReads);

  it('has named the audit rows whose subjects are still known', async () => {
    const { data } = await ok(root().get('/api/admin/audit-log?limit=500'));
    const nameOf = (action: string, id: string) =>
      data.find((row) => row.action === action && row.resource_id === id).resource_name;
    const [tenant, post] = [written('tenant').answer.body, written('post').answer.body];
    const { data: current } = await ok(root().get(`/api/v1/content/post/${post.id}`));
    expect(data.filter((row) => !row.actor)).toEqual([]);
    expect(nameOf('tenant.create', tenant.id)).toBe(tenant.name);
    expect(nameOf('entry.create', post.id)).toBe(current.title);
    expect(nameOf('schema.create', 'post')).toBe('post');
    expect(data).toContainEqual(
      expect.objectContaining({ action: 'user.create', resource_name: recording.editor.email }),
    );
  });

  it('has no rules, and knows from the audit log who made each entry', async () => {
    expect(await ok(root().get('/api/admin/permissions'))).toEqual([]);
    const { caller, answer } = written('post');
    const editor = cms.anonymous.with(caller);
    const { created_by } = await ok(editor.get(`/api/v1/content/post/${answer.body.id}`));
    expect(created_by).toBe((await ok(editor.get('/api/admin/auth/me'))).id);
    const unowned = await database.query('select id from entries where created_by is null');
    expect(unowned).toEqual([]);
  });

  it('keeps a saved setting', async () => {
    const { settings } = await ok(root().get('/api/admin/config'));
    const saved = { key: 'IDEMPOTENCY_DATA_TTL', value: '3650d', source: 'saved' };
    expect(settings).toContainEqual(expect.objectContaining(saved));
  });

  it('signs a user in by password and by refresh token', async () => {
    const { email, refreshToken } = recording.editor;
    const sessions = [
      await ok(cms.anonymous.post('/api/admin/auth/refresh', { refresh_token: refreshToken })),
      await ok(cms.anonymous.post('/api/admin/auth/login', { email, password: PASSWORD })),
    ];
    expect(sessions).toMatchObject([{ user: { email } }, { user: { email } }]);
  });

  describe('from the receipts alone', itReplaysEveryKey);

  describe("from Redis's records alone", () => {
    beforeAll(async () => {
      await database.query('delete from receipts returning status');
      await redis.flushall();
      await restoreRecords(redis.url, recording.redis, Date.now() - recording.endedAt);
    });

    it('lists and counts the keys', async () => {
      const listed = recording.keys.map(({ key, user_id, path }) => ({ key, user_id, path }));
      expect((await ok(root().get(KEYS))).data).toMatchObject(listed);
      expect(await ok(root().get(`${KEYS}/stats`))).toMatchObject({ completed: listed.length });
    });

    itReplaysEveryKey();
  });

  if (recording.library)
    describeLibrary(recording, () => ({ cms, subscriber, mediaFolder, alignOutboxClock }));

  describe('under new writes', () => {
    it('keeps its unique values taken', async () => {
      expect((await send({ ...written('author'), key: 'new' })).status).toBe(409);
    });

    it('restores a revision with its links', async () => {
      const { id, data } = written('post').answer.body;
      const post = `/api/v1/content/post/${id}`;
      const first = (await ok(root().get(`${post}/revisions`))).at(-1);
      expect((await ok(root().put(`${post}/revisions/${first.id}/restore`))).data).toEqual(data);
      const tags = await ok(root().get(`${post}/relations/tags`));
      expect(tags.data).toMatchObject([{ data: { label: 'Größe' } }, { data: { label: 'news' } }]);
    });

    it('leaves its users and API keys exactly the rights that they had', async () => {
      const viewer = reads.find(({ path }) => path.endsWith('populate=author,tags'))!.caller;
      const post = '/api/v1/content/post';
      const rightsOf = async (caller: Record<string, string>) => {
        const client = cms.anonymous.with(caller);
        const { id } = await ok(root().post(post, { data: { title: 'Rights', _status: 'draft' } }));
        const statuses = [
          await client.get('/api/v1/content/tag'),
          await client.get('/api/v1/media'),
          await client.get(`${post}/${id}`),
          await client.post('/api/v1/content/note', { data: { text: 'New' } }),
          await client.put(`${post}/${id}/publish`),
          await client.delete(`${post}/${id}`),
          await client.get('/api/admin/users'),
        ];
        return statuses.map(({ status }) => status);
      };
      expect(await rightsOf(viewer)).toEqual([200, 200, 404, 403, 403, 403, 403]);
      expect(await rightsOf(written('post').caller)).toEqual([200, 200, 200, 201, 204, 204, 403]);
      expect(await rightsOf(written('small-bulk').caller)).toEqual([
        200, 200, 200, 201, 204, 204, 401,
      ]);
    });

    it('runs a key again once an admin has cleared it', async () => {
      await ok(root().delete(`${KEYS}/sealed`));
      expect((await send(written('sealed'))).headers['idempotency-replayed']).toBe('false');
    });
  });
});
