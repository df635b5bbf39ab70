import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ApiError, createClient, createOnceFetch, GaveUpError } from '../../src/client/index.js';

type Reply = number | [number, Record<string, string>] | ((response: ServerResponse) => unknown);

let replies: Reply[] = [];
let seen: { request: IncomingMessage; key?: string; body: string; at: number }[] = [];
let url: string;

const server = createServer(async (request, response) => {
  const key = request.headers['idempotency-key'] as string | undefined;
  seen.push({ request, key, body: await text(request), at: performance.now() });
  const reply = replies.shift() ?? 200;
  if (typeof reply === 'function') return reply(response);
  const [status, headers] = Array.isArray(reply) ? reply : [reply];
  response.writeHead(status, headers).end('{}');
});

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => void server.close().closeAllConnections());

const script = (...next: Reply[]) => ([replies, seen] = [next, []]);
const keys = () => new Set(seen.map(({ key }) => key));
const hangUp = (response: ServerResponse) => response.destroy();
const cutOff = (response: ServerResponse) =>
  response.writeHead(201, { 'content-length': 99 }).write('{', () => response.destroy());
const QUICK = { retryDelayMs: 0 };
const POST = { method: 'POST', body: '{}' };
const post = (init = {}) => createOnceFetch(QUICK)(url, { ...POST, ...init });

function storageOf(items: Map<string, string>) {
  return {
    getItem: (name: string) => items.get(name) ?? null,
    setItem: (name: string, value: string) => items.set(name, value),
    removeItem: (name: string) => items.delete(name),
  };
}

describe('createOnceFetch', () => {
  it('repeats a write with one key after each failure that may be retried', async () => {
    script(hangUp, cutOff, 500, 503, 408, 429, [409, { 'retry-after': '0' }], 201);
    const response = await post();
    expect([response.status, await response.json(), seen.length]).toEqual([201, {}, 8]);
    expect([...keys()]).toEqual([expect.stringMatching(/^\w{32}$/)]);
  });

  it.each([400, 401, 409, 422, 501, 429])(
    'takes %i as final, the last as a replay',
    async (status) => {
      script([status, { 'idempotency-replayed': `${status === 429}` }]);
      expect([(await post()).status, seen.length]).toEqual([status, 1]);
    },
  );

  it('gives each write a key of its own, keeps a given one, and sends none with a read', async () => {
    script();
    await post();
    await post();
    expect(keys().size).toBe(2);
    script();
    await post({ key: 'given' });
    await post({ headers: { 'idempotency-key': 'header' } });
    await post({ key: false });
    await createOnceFetch()(url, { intent: 'read' });
    expect(seen.map(({ key }) => key)).toEqual(['given', 'header', undefined, undefined]);
  });

  it('repeats no POST without a key once it may have run', async () => {
    script(429, hangUp);
    await expect(post({ key: false })).rejects.toBeInstanceOf(GaveUpError);
    expect(seen).toHaveLength(2);
  });

  it('sends the same bytes again, from a form, a stream or a Request', async () => {
    const form = new FormData();
    form.set('file', new Blob(['bytes']));
    const stream = { body: new Blob(['bytes']).stream(), duplex: 'half' };
    const request = new Request(url, { ...POST, body: 'bytes' });
    for (const send of [
      () => post({ body: form }),
      () => post(stream),
      () => createOnceFetch(QUICK)(request),
    ]) {
      script(503);
      await send();
      const [first, second] = seen.map(({ request, body }) => [
        request.headers['content-type'],
        body,
      ]);
      expect([first![1], second]).toEqual([expect.stringContaining('bytes'), first]);
    }
  });

  it('waits for Retry-After, and gives up at once if that is past the deadline', async () => {
    script([503, { 'retry-after': '1' }]);
    await post();
    expect(seen[1]!.at - seen[0]!.at).toBeGreaterThan(990);
    for (const later of ['3600', new Date(Date.now() + 3_600_000).toUTCString()]) {
      script([503, { 'retry-after': later }]);
      const error = await post().catch((thrown) => thrown);
      expect([error.name, error.key, error.response.status, seen.length]).toEqual([
        'GaveUpError',
        seen[0]!.key,
        503,
        1,
      ]);
    }
  });

  it('gives up on a silent server at the deadline, and stops when its caller aborts', async () => {
    script(() => undefined);
    await expect(post({ deadlineMs: 100 })).rejects.toBeInstanceOf(GaveUpError);
    const caller = new AbortController();
    script((response) =>
      response.writeHead(503, { 'retry-after': '50' }).end(() => caller.abort('left')),
    );
    await expect(post({ signal: caller.signal })).rejects.toBe('left');
  });

  it("keeps an intent's key through reloads and an ended session, until the outcome is known", async () => {
    const items = new Map<string, string>();
    const afterReload = () =>
      createOnceFetch({ storage: storageOf(items), attempts: 1 })(url, { ...POST, intent: 'pay' });
    script(hangUp, 401, 201);
    await expect(afterReload()).rejects.toBeInstanceOf(GaveUpError);
    await expect(afterReload()).rejects.toMatchObject({ response: { status: 401 } });
    expect([(await afterReload()).status, keys().size, items.size]).toEqual([201, 1, 0]);
    await afterReload();
    expect(keys().size).toBe(2);
  });

  it('gives a double click one key, with no storage', async () => {
    const send = createOnceFetch();
    script();
    await Promise.all([1, 2].map(() => send(url, { ...POST, intent: 'pay' })));
    expect([seen.length, keys().size]).toEqual([2, 1]);
  });
});

describe('createClient', () => {
  const notes = () => createClient({ url: `${url}/api/v1/`, apiKey: 'secret' }).entries('note');

  it("spells a query as the server reads it, and keeps users' text as text", async () => {
    script();
    const filters = {
      a: 'x&b=1',
      b: null,
      c: { in: ['1,2', 3] },
      or: [{ d: { gt: new Date(0) } }],
    };
    await notes().list({ filters, sort: ['-a', 'b'], q: undefined });
    const { pathname, searchParams } = new URL(seen[0]!.request.url!, url);
    expect([pathname, ...searchParams]).toEqual([
      '/api/v1/content/note',
      ['filters[a]', 'x&b=1'],
      ['filters[b][null]', 'true'],
      ['filters[c][in]', '1,2'],
      ['filters[c][in]', '3'],
      ['filters[or][0][d][gt]', '1970-01-01T00:00:00.000Z'],
      ['sort', '-a'],
      ['sort', 'b'],
    ]);
  });

  it('sends no request that would match everything, or reach another route', async () => {
    script();
    for (const filters of [{ owner: undefined }, { id: { in: [] } }, { or: [] }, { or: [{}] }]) {
      await expect(notes().list({ filters })).rejects.toThrow(/filters\[.* is (undefined|empty)/);
    }
    for (const id of ['', '..', 'count'])
      await expect(notes().get(id)).rejects.toMatchObject({ status: 404 });
    expect(() => createClient({ url: 'localhost:3002' })).toThrow('must start with http');
    expect(seen).toEqual([]);
  });

  it("follows no redirect, reads a proxy's page as an error, and shows no credentials", async () => {
    script([301, { location: '/elsewhere' }], (response) => response.writeHead(413).end('<html>'));
    await expect(notes().create({})).rejects.toBeInstanceOf(ApiError);
    await expect(notes().create({})).rejects.toMatchObject({ status: 413, errors: [] });
    expect(seen).toHaveLength(2);
    expect(inspect(createClient({ url, apiKey: 'secret' }), { depth: 9 })).not.toContain('secret');
  });
});
