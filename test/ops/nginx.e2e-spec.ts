import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { freePort } from '../support/network.js';
import { Nginx } from '../support/nginx.js';
import { eventually } from '../support/waiting.js';

const REPLICAS = ['127.0.0.2', '127.0.0.3'];
const WRITES = ['POST', 'PUT', 'PATCH', 'DELETE'];

/** The replicas that each URL has reached. */
const arrivals = new Map<string, string[]>();

async function replica(request: IncomingMessage, response: ServerResponse) {
  const { method, url = '', headers, socket } = request;
  arrivals.set(url, [...(arrivals.get(url) ?? []), socket.localAddress!]);
  const body = await text(request);
  if (url.startsWith('/crash')) socket.destroy();
  else if (!url.startsWith('/hang')) response.end(JSON.stringify({ method, url, headers, body }));
}

const servers = REPLICAS.map(() =>
  createServer((request, response) => void replica(request, response)),
);
let nginx: Nginx;

beforeAll(async () => {
  const port = await freePort();
  await Promise.all(
    servers.map((server, n) => once(server.listen(port, REPLICAS[n]), 'listening')),
  );
  nginx = await Nginx.start(port, REPLICAS, '2s');
}, 300_000);
afterAll(async () => {
  await nginx.stop();
  for (const server of servers) server.close();
});

describe('the shipped nginx file', () => {
  it.each(WRITES)("passes a %s on whole, with the client's true address", async (method) => {
    const [url, body] = ['/api/a%2Fb?c=%20', 'x'.repeat(2_000_000)];
    const headers = { 'x-forwarded-for': '203.0.113.9', 'idempotency-key': 'key' };
    const seen: any = await (await fetch(nginx.url + url, { method, headers, body })).json();

    expect([seen.method, seen.url, seen.body.length]).toEqual([method, url, body.length]);
    expect(seen.headers).toMatchObject({
      host: new URL(nginx.url).host,
      'x-forwarded-for': '127.0.0.1',
      'idempotency-key': 'key',
    });
  });

  it('passes an upload on as it arrives, and leaves its limit to the server', async () => {
    const [url, half] = ['/api/v1/media', 'x'.repeat(10_000_000)];
    const headers = { 'content-length': 2 * half.length };
    const upload = request(nginx.url + url, { method: 'POST', headers });
    upload.write(half);
    await eventually(() => expect(arrivals.has(url)).toBe(true));
    const [response] = await once(upload.end(half), 'response');
    expect(JSON.parse(await text(response)).body).toHaveLength(2 * half.length);
  });

  it.each([
    ['hang', 504],
    ['crash', 502],
  ])('sends a read again after a %s, but no write', async (fault, status) => {
    const outcomes = ['GET', ...WRITES].map(async (method) => {
      const url = `/${fault}/${method}`;
      const answer = await fetch(nginx.url + url, { method });
      return [answer.status, arrivals.get(url)!.length];
    });
    expect(await Promise.all(outcomes)).toEqual([[status, 2], ...WRITES.map(() => [status, 1])]);
  });

  it('takes a POST to the other replica if one refuses the connection', async () => {
    await once(servers[0]!.close(), 'close');
    for (let n = 0; n < 20; n++)
      await (await fetch(`${nginx.url}/down`, { method: 'POST' })).text();
    expect(arrivals.get('/down')).toEqual(Array(20).fill(REPLICAS[1]));
  });
});
