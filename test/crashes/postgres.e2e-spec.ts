import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { preload, RAN, Scene, UNAVAILABLE } from './scene.js';

const WAITERS = 20;

const scene = new Scene('postgres', { nodeArgs: preload('halts.mjs') });
const { suite } = scene;
let toDatabase: TcpProxy;
let toRedis: TcpProxy;
/** Has a single database connection, and reaches both servers through the proxies. */
let watched: CmsProcess;

beforeAll(async () => {
  const url = new URL(suite.database.url);
  toDatabase = await TcpProxy.start(Number(url.port));
  toRedis = await TcpProxy.start(scene.redis.port);
  url.port = String(toDatabase.port);
  watched = await suite.replica({
    nodeArgs: [],
    env: {
      DATABASE_URL: url.href,
      DATABASE_MAX_CONNECTIONS: '1',
      REDIS_URL: `redis://127.0.0.1:${toRedis.port}`,
    },
  });
});
afterEach(() => suite.cms.signal('SIGCONT'));
afterAll(() => Promise.all([toDatabase.stop(), toRedis.stop()]));

describe('a connection that breaks during COMMIT', () => {
  /** Only the commit of this key's transaction, since the server makes others of its own. */
  const loseAtCommit = (key: string, what: 'dropRequests' | 'dropReplies') =>
    new Promise<void>((resolve) => {
      let written = false;
      toDatabase.onRequest = (chunk) => {
        written ||= chunk.includes(`"ref":"${key}"`);
        if (!written || !chunk.includes('commit\0')) return;
        toDatabase[what] = true;
        toDatabase.onRequest = undefined;
        resolve();
      };
    });
  const breakConnection = () => {
    toDatabase.cut();
    toDatabase.dropRequests = toDatabase.dropReplies = false;
  };

  it('after it took effect: the same request answers from the receipt', async () => {
    const write = scene.write();
    const committing = loseAtCommit(write.key, 'dropReplies');
    const answer = write.send(watched);
    await committing;
    await eventually(async () => expect(await write.receipts()).toHaveLength(1));
    breakConnection();

    await write.expectOnce(await answer, await write.send());
  });

  it('before it arrived: 503, and the retry runs at once', async () => {
    const write = scene.write();
    const committing = loseAtCommit(write.key, 'dropRequests');
    const answer = write.send(watched);
    await committing;
    breakConnection();

    expect(await answer).toMatchObject(UNAVAILABLE);
    const retry = await write.send();
    expect(retry).toMatchObject(RAN);
    await write.expectOnce(retry);
  });
});

it('lets requests wait for another instance without a database connection', async () => {
  const write = scene.write('before-receipt');
  const { answer } = await write.sendUntilHalted(suite.cms);
  let claims = 0;
  toRedis.onRequest = (chunk) => void (claims += String(chunk).split(write.key).length - 1);
  const waiters = Array.from({ length: WAITERS }, () => write.send(watched, { prefer: 'wait=30' }));
  // A claim names its key twice, so this is more than the waiters' first claims.
  await eventually(() => expect(claims).toBeGreaterThan(4 * WAITERS));

  await ok(scene.write().send(watched));
  suite.cms.signal('SIGCONT');
  await write.expectOnce(await answer, ...(await Promise.all(waiters)));
});

it('answers a retry from its receipt while a misuse of the lost key holds the claim', async () => {
  const write = scene.write('before-route');
  const first = await write.send(watched);
  await scene.redis.flushall();
  const misuse = await write.sendUntilHalted(suite.cms, 'other');

  await write.expectOnce(first, await write.send(watched));
  suite.cms.signal('SIGCONT');
  expect((await misuse.answer).headers['idempotency-error']).toBe('parameters_mismatch');
});
