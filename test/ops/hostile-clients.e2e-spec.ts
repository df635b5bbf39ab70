import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL, type CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { RawConnection } from '../support/raw-http.js';
import { eventually } from '../support/waiting.js';
import { tally } from './support.js';

const TENANTS = '/api/admin/tenants';
const LOGIN = '/api/admin/auth/login';
const ME = '/api/admin/auth/me';
const NOTES = '/api/admin/entries/note';
const MIB = 2 ** 20;
const JSON_TYPE = { 'content-type': 'application/json' };
const GZIP = { headers: { 'content-encoding': 'gzip' } };
const DENSE = gzipSync(`{"dense":[${Array(340_000).fill('{}')}]}`);

describe('a client that asks for too much', () => {
  const suite = useCms('sqlite', { nodeArgs: ['--max-old-space-size=512'] });
  const connections: RawConnection[] = [];
  let noisy: ApiClient;
  let quiet: ApiClient;

  async function open(cms: CmsProcess = suite.cms) {
    const connection = await RawConnection.open(cms.adminUrl);
    connections.push(connection);
    return connection;
  }

  /** Announces a body, and sends none. Status 100 means that the server waits for it. */
  async function announce(cms: CmsProcess, path: string, headers: object, bytes = 100) {
    const all = { ...headers, ...JSON_TYPE, 'content-length': bytes, expect: '100-continue' };
    return (await open(cms)).send(`POST ${path}`, all);
  }

  async function inFlight(cms: CmsProcess) {
    const { text } = await suite.root.on(cms).get('/metrics');
    return Number(/^onceward_http_requests_in_flight (\d+)/m.exec(text)![1]) - 1;
  }

  beforeAll(async () => {
    await ok(suite.root.post(TENANTS, { slug: 'quiet', name: 'Quiet' }));
    [noisy, quiet] = [suite.root, suite.root.inTenant('quiet')];
    const fields = [{ name: 'text', field_type: 'rich_text' }];
    const note = { data: { text: 'x'.repeat(1_000_000) } };
    for (const client of [noisy, quiet]) {
      await ok(client.post('/api/admin/schemas', { name: 'note', fields }));
      for (let made = 0; made < (client === noisy ? 30 : 1); made++) {
        await ok(client.post(NOTES, note));
      }
    }
  }, 120_000);

  afterEach(() => connections.splice(0).forEach(({ socket }) => socket.destroy()));

  describe('in a body', () => {
    it('is refused for who it is before anything is read', async () => {
      const { anonymous } = suite.cms;
      expect((await anonymous.post(TENANTS, 'not gzip', GZIP)).status).toBe(401);
      expect((await anonymous.post('/api/admin/nothing', 'not gzip', GZIP)).status).toBe(404);
      expect(await (await announce(suite.cms, TENANTS, {})).status()).toBe(401);
    });

    it.each([
      ['as sent', ' '.repeat(32 * 1024 + 1), {}],
      ['once decompressed', DENSE, GZIP],
    ])('may send only 32 KiB without sign-in, %s', async (_how, body, options) => {
      expect(await suite.cms.anonymous.post(LOGIN, body, options)).toMatchObject({
        status: 413,
        body: { error: expect.stringMatching(/32768 bytes .*needs no sign-in/) },
      });
    });

    it('still has room for the longest credentials, escaped', async () => {
      const escaped = (length: number) => '\\ud83d\\ude00'.repeat(length);
      const body = `{"email":"${escaped(320)}","password":"${escaped(1024)}"}`;
      expect((await suite.cms.anonymous.post(LOGIN, body)).status).toBe(401);
    });

    it('gets 413 in place of 100 Continue, and 100 for a body that fits', async () => {
      expect(await (await announce(suite.cms, TENANTS, noisy.headers, MIB + 1)).status()).toBe(413);
      expect(await (await announce(suite.cms, LOGIN, {}, 40_000)).status()).toBe(413);

      const body = '{"slug":"fits","name":"Fits"}';
      const upload = await announce(suite.cms, TENANTS, noisy.headers, body.length);
      expect(await upload.status()).toBe(100);
      upload.socket.write(body);
      await upload.readUntil(/201 Created/);
    });

    it('has its decompressed bytes compared under a key', async () => {
      const body = (name: string) => JSON.stringify({ slug: 'packed', name });
      const send = (bytes: Buffer, encoding: string) =>
        noisy.post(TENANTS, bytes, { key: 'packed', headers: { 'content-encoding': encoding } });
      await ok(send(gzipSync(body('A')), 'gzip'));
      const again = await send(brotliCompressSync(body('A')), 'br');
      const other = await send(deflateSync(body('B')), 'deflate');
      expect(again.headers['idempotency-replayed']).toBe('true');
      expect(other.headers['idempotency-error']).toBe('parameters_mismatch');
    });

    it('stores nothing under its key if the body never ends', async () => {
      const upload = await announce(suite.cms, TENANTS, {
        ...noisy.headers,
        'idempotency-key': 'cut',
      });
      await upload.status();
      upload.socket.destroy();
      await eventually(async () => expect(await inFlight(suite.cms)).toBe(0));
      await ok(noisy.post(TENANTS, { slug: 'cut', name: 'Cut' }, { key: 'cut' }));
    });

    it("has only a few large ones parsed at a time, and holds up nobody else's", async () => {
      const large = (slug: string) => gzipSync(JSON.stringify({ slug, name: slug }).padEnd(MIB));
      const running = async () => (await ok(noisy.get('/api/admin/idempotency/stats'))).in_flight;
      const release = await suite.database.blockWrites('tenants');
      const answers = Array.from({ length: 8 }, (_, at) =>
        noisy.post(TENANTS, large(`large-${at}`), { ...GZIP, key: `large-${at}` }),
      );
      try {
        await eventually(async () => expect(await running()).toBe(5));
        expect((await quiet.post(TENANTS, DENSE, GZIP)).status).toBe(422);
        expect(await running()).toBeLessThanOrEqual(5);
      } finally {
        await release();
      }
      // One that waited too long for the lock gets 409.
      for (const { status } of await Promise.all(answers)) expect([201, 409]).toContain(status);
    });

    it('gets an answer to each of many dense ones, on a small heap', async () => {
      expect(await tally(30, () => noisy.post(TENANTS, DENSE, GZIP))).toEqual({ 422: 30 });
    });
  });

  describe('in its URL or headers', () => {
    it('has a filter honoured after 1,000 other parameters, or refused', async () => {
      const filtered = (others: string) => quiet.get(`${NOTES}?${others}filters[text]=other`);
      expect(await ok(filtered('_=1&'.repeat(1500)))).toEqual([]);
      const different = Array.from({ length: 1000 }, (_, at) => `p${at}=1&`).join('');
      expect(await filtered(different)).toMatchObject({
        status: 400,
        body: { error: 'the query has more than 1000 different parameters' },
      });
    });

    it('has a header honoured after 2,000 others', async () => {
      const last = { a: Array(2100).fill('1').join('\r\na: '), ...noisy.headers };
      expect(await (await open()).send(`GET ${ME}`, last).status()).toBe(200);
    });

    it('is told which limit they passed', async () => {
      expect(await noisy.get(`${ME}?${'a'.repeat(17_000)}`)).toMatchObject({
        status: 431,
        body: { error: expect.stringContaining('16384 bytes') },
      });
    });
  });

  describe('by holding on', () => {
    it('can be alerted on from the first refusal, since the series starts at 0', async () => {
      const { text } = await suite.root.get('/metrics');
      expect(text).toContain('requests_total{method="PUT",route="none",status="503"} 0');
    });

    it.each([
      ['a tenant', TENANTS, () => noisy.headers],
      ['an address', LOGIN, () => ({})],
      ['an address with made-up tokens', LOGIN, () => ({ authorization: 'Bearer a.b.c' })],
    ])('as %s leaves places for others', async (_who, path, headers) => {
      const cms = await suite.replica({ env: { MAX_REQUESTS_IN_FLIGHT: '20' } });
      const statuses = [];
      for (let sent = 0; sent < 30; sent++) {
        statuses.push(await (await announce(cms, path, headers())).status());
      }
      expect(statuses).toEqual([...Array(16).fill(100), ...Array(14).fill(503)]);
      expect(await connections.at(-1)!.readUntil(/}$/)).toContain('"MAX_REQUESTS_IN_FLIGHT"');

      await ok(quiet.on(cms).get(ME));
      await ok(cms.anonymous.get('/readyz'));
      for (const { socket } of connections) socket.destroy();
      await eventually(() => ok(noisy.on(cms).get(ME)));
      await eventually(() =>
        ok(cms.anonymous.post(LOGIN, { email: ROOT_EMAIL, password: PASSWORD })),
      );
      await cms.stop();
    });

    it('to answers gets 503 past its share of them, and others do not', async () => {
      const statuses = [];
      for (let sent = 0; sent < 6; sent++) {
        statuses.push(await (await open()).send(`GET ${NOTES}?limit=30`, noisy.headers).status());
      }
      expect(statuses).toEqual([200, 200, 200, 200, 503, 503]);
      expect(await connections.at(-1)!.readUntil(/}$/)).toContain('"limit":"unsent answers"');

      expect(await ok(quiet.get(NOTES))).toHaveLength(1);
      await ok(noisy.get(ME));
      for (const { socket } of connections) socket.destroy();
      await eventually(async () => expect(await ok(noisy.get(`${NOTES}?limit=2`))).toHaveLength(2));
    });

    it('to a connection loses it past 128 unanswered requests', async () => {
      const connection = await open();
      connection.socket.cork();
      for (let sent = 0; sent < 200; sent++) connection.send('GET /readyz');
      connection.socket.uncork();
      connection.socket.resume();
      await connection.closed;
      await eventually(async () => expect(await inFlight(suite.cms)).toBe(0));
    });
  });

  describe('by stalling', () => {
    let cms: CmsProcess;
    beforeAll(async () => {
      // It also limits the time from connecting to the first request, which a busy machine stretches.
      cms = await suite.replica({ env: { STALL_TIMEOUT: '1500ms', KEEP_ALIVE_TIMEOUT: '620s' } });
    }, 300_000);

    it('gets 408 for a body that stops', async () => {
      const headers = { ...noisy.headers, ...JSON_TYPE, 'content-length': 100 };
      const upload = (await open(cms)).send(`POST ${TENANTS}`, headers, '{"slug":');
      expect(await upload.readUntil(/}$/)).toMatch(/^HTTP\/1.1 408 .*STALL_TIMEOUT/s);
      upload.socket.resume();
      await upload.closed;
    });

    it('is dropped when it stops reading', async () => {
      const reader = (await open(cms)).send(`GET ${NOTES}?limit=30`, noisy.headers);
      expect(await reader.status()).toBe(200);
      await eventually(async () => expect(await inFlight(cms)).toBe(0));
    });

    it('is dropped when its headers stop, but not while its request runs', async () => {
      const release = await suite.database.blockWrites('tenants');
      const slow = noisy.on(cms).post(TENANTS, { slug: 'slow', name: 'Slow' });
      await eventually(async () => expect(await inFlight(cms)).toBe(1));
      const silent = await open(cms);
      silent.socket.resume().write('GET /healthz HTTP/1.1\r\n');
      await silent.closed.finally(release);

      const { status, headers } = await slow;
      expect([status, headers['keep-alive']]).toEqual([201, 'timeout=620']);
    });
  });
});
