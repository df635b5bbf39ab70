import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { A_POST, POST_TYPE, POSTS, tally } from './support.js';

const ORIGIN = 'https://app.example.com';

/** Opens a connection and sends the start of a request. */
async function begin(cms: CmsProcess, head: string) {
  const socket = connect(Number(new URL(cms.adminUrl).port), '127.0.0.1');
  await once(socket, 'connect');
  await new Promise((sent) => socket.write(`${head}\r\nHost: localhost\r\n\r\n`, sent));
  return socket;
}

/** Lets requests pile up in front of a frozen process, and gives the statuses that they get. */
async function pileUp(cms: CmsProcess, count: number) {
  cms.signal('SIGSTOP');
  const requests = Array.from({ length: count }, () => begin(cms, 'GET /api/admin/setup HTTP/1.1'));
  const sockets = await Promise.all(requests).finally(() => cms.signal('SIGCONT'));
  return Promise.all(
    sockets.map(async (socket) => {
      const [start] = await once(socket, 'data');
      socket.destroy();
      return Number(String(start).split(' ')[1]);
    }),
  );
}

describe('overload', () => {
  const suite = useCms('sqlite', { env: { CORS_ORIGINS: ORIGIN } });

  it('takes a burst of several hundred with the default settings', async () => {
    await ok(suite.root.post('/api/admin/schemas', POST_TYPE));
    expect(await tally(450, () => suite.root.get(POSTS))).toEqual({ 200: 450 });
  });

  it('refuses what is over the limit before any work, and then recovers', async () => {
    const cms = await suite.replica({ env: { MAX_REQUESTS_IN_FLIGHT: '3' } });
    const root = suite.root.on(cms).with({ origin: ORIGIN });
    const awaitingItsBody =
      'POST /api/admin/auth/login HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue';
    const ofRoot = `${awaitingItsBody.replace('/auth/login', '/tenants')}\r\nAuthorization: ${root.headers.authorization}`;
    const held = [];
    // No one client gets every slot, so the third is another's.
    for (const head of [awaitingItsBody, awaitingItsBody, ofRoot]) {
      held.push(await begin(cms, head));
      await once(held.at(-1)!, 'data');
    }
    expect((await root.get(POSTS)).status).toBe(503);

    expect(await root.post(POSTS, A_POST, { key: 'shed' })).toMatchObject({
      status: 503,
      body: { error: 'the server is overloaded; try again' },
      headers: { 'retry-after': '1', 'access-control-allow-origin': ORIGIN },
    });
    for (const path of ['/healthz', '/readyz', '/startup', '/metrics']) await ok(root.get(path));
    expect(cms.output).toContain('requests over MAX_REQUESTS_IN_FLIGHT');

    for (const socket of held) socket.destroy();
    await eventually(() => ok(root.get(POSTS)));
    const retry = await root.post(POSTS, A_POST, { key: 'shed' });
    expect([retry.status, retry.headers['idempotency-replayed']]).toEqual([201, 'false']);
  });

  it('sheds a queue that it is too slow for, but not a short one', async () => {
    const env = { MAX_REQUESTS_IN_FLIGHT: '40', MAX_EVENT_LOOP_LAG: '1ms' };
    const cms = await suite.replica({ env });
    expect(await pileUp(cms, 15)).toEqual(Array(15).fill(200));

    const statuses = await pileUp(cms, 100);
    expect(new Set(statuses)).toEqual(new Set([200, 503]));
    await eventually(() => expect(cms.output).toContain('requests over MAX_EVENT_LOOP_LAG'));
    await eventually(() => ok(cms.anonymous.get('/api/admin/setup')));
  });
});
