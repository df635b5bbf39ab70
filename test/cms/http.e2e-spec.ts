import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, SETUP_TOKEN } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const TENANTS = '/api/admin/tenants';
const ORIGIN = 'https://app.example.com';
const MAX_BODY_BYTES = 20_000;

const nested = (levels: number) =>
  `{"slug":"deep-${levels}","name":"x","more":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`;

describe('the HTTP edge', () => {
  const suite = useCms('sqlite', {
    env: {
      CORS_ORIGINS: `${ORIGIN}/`,
      MAX_BODY_BYTES: String(MAX_BODY_BYTES),
      TRUSTED_PROXIES: '127.0.0.0/8',
    },
  });

  it('answers the probes on both ports', async () => {
    for (const base of [suite.cms.adminUrl, suite.cms.apiUrl]) {
      await ok(suite.cms.anonymous.get(`${base}/healthz`));
      await ok(suite.cms.anonymous.get(`${base}/startup`));
      expect((await ok(suite.cms.anonymous.get(`${base}/readyz`))).details).toMatchObject({
        database: { status: 'up' },
        idempotency: { ready: true, backend: 'memory' },
      });
    }
  });

  it('keeps each API to its port, in any letter case', async () => {
    const { adminUrl, apiUrl } = suite.cms;
    const answers = [
      await suite.root.get(`${apiUrl}/api/admin/users`),
      await suite.root.get(`${apiUrl}/API/Admin/users`),
      await suite.root.get(`${apiUrl}/`),
      await suite.root.post(`${adminUrl}/api/v1/auth/token`, {}),
      await suite.root.post(`${adminUrl}/API/V1/auth/token`, {}),
    ];
    for (const { status, body } of answers) {
      expect([status, body]).toEqual([404, { error: expect.stringContaining('on this port') }]);
    }
  });

  it('answers an unknown route with 404, but still refuses a used key there', async () => {
    expect((await suite.cms.anonymous.get('/api/admin/nothing')).status).toBe(404);
    expect((await suite.root.send('OPTIONS', TENANTS, undefined, { key: 'used' })).status).toBe(
      204,
    );
    await ok(suite.root.post(TENANTS, { slug: 'used', name: 'Used' }, { key: 'used' }));

    for (const [method, path] of [
      ['GET', '/api/v1/nothing'],
      ['OPTIONS', TENANTS],
      ['HEAD', TENANTS],
    ]) {
      const { status, headers } = await suite.root.send(method, path, undefined, { key: 'used' });
      expect([status, headers['idempotency-error']]).toEqual([422, 'endpoint_mismatch']);
    }
  });

  it.each([
    ['malformed JSON', '{"slug":', {}, 400, /not valid JSON/],
    ['101 levels', nested(101), {}, 400, /deeper than 100/],
    ['9,000 levels', nested(9000), {}, 400, /deeper than 100/],
    ['Latin-1 bytes', Buffer.from('{"slug":"a","name":"café"}', 'latin1'), {}, 400, /UTF-8/],
    ['another charset', '{}', { 'content-type': 'application/json; charset=koi8-r' }, 415, /UTF-8/],
    ['an unknown compression', '{}', { 'content-encoding': 'rar' }, 415, /rar/],
    ['broken gzip', '{}', { 'content-encoding': 'gzip' }, 400, /can't be read/],
    ['too many bytes', ' '.repeat(MAX_BODY_BYTES + 1), {}, 413, /20000 bytes/],
    [
      'too many once unzipped',
      gzipSync(' '.repeat(1e6)),
      { 'content-encoding': 'gzip' },
      413,
      /too large/,
    ],
    [
      'a form',
      'slug=a',
      { 'content-type': 'application/x-www-form-urlencoded' },
      422,
      /application\/json/,
    ],
    ['an array', '[]', {}, 422, /JSON object/],
    ['null', 'null', {}, 422, /JSON object/],
    ['a NUL', '{"slug":"a","name":"a\\u0000"}', {}, 422, /name must not contain a NUL/],
    ['half a surrogate pair', '{"slug":"a","name":"\\ud800"}', {}, 422, /name must not/],
    [
      'odd member names',
      '{"slug":{"constructor":1},"name":{"__proto__":null,"toString":1}}',
      {},
      422,
      /slug/,
    ],
  ])('refuses %s, and says why', async (_what, body, headers, status, error) => {
    const answer = await suite.root.post(TENANTS, body, { headers });
    expect([answer.status, answer.body.error]).toEqual([status, expect.stringMatching(error)]);
  });

  it('reads 100 levels', async () => {
    const { body } = await suite.root.post(TENANTS, nested(100));
    expect(body.errors).toMatchObject([{ field: 'more', code: 'unknown_input' }]);
  });

  it.each([
    ['a byte order mark', '\ufeff{"slug":"bom","name":"é"}\r\n', {}],
    ['gzip', gzipSync('{"slug":"zipped","name":"x"}'), { 'content-encoding': 'gzip' }],
  ])('takes %s', async (_what, body, headers) => {
    expect((await suite.root.post(TENANTS, body, { headers })).status).toBe(201);
  });

  it.each([
    ['declared', () => ({ 'content-length': 1e9 })],
    ['chunked', () => suite.root.headers],
  ])('answers 413 to a %s upload before it has ended', async (_how, headers) => {
    const upload = request(suite.cms.adminUrl + TENANTS, { method: 'POST', headers: headers() });
    upload.write(' '.repeat(MAX_BODY_BYTES + 1));
    const [response] = await once(upload, 'response');
    upload.on('error', () => undefined).destroy();
    expect(response.statusCode).toBe(413);
    await ok(suite.root.get('/healthz'));
  });

  it('takes a JSON content type without a body, and refuses a path that it cannot decode', async () => {
    const { id } = await ok(suite.root.post(TENANTS, { slug: 'brief', name: 'Brief' }));
    expect((await suite.root.send('DELETE', `${TENANTS}/${id}`, '')).status).toBe(204);
    const answer = await suite.root.get(`${TENANTS}/%E0%A4%A`);
    expect([answer.status, Object.keys(answer.body)]).toEqual([400, ['error']]);
  });

  it('lets a listed origin send a key and read the outcome, and no other', async () => {
    const preflight = (origin: string) =>
      suite.cms.anonymous
        .with({ origin, 'access-control-request-method': 'POST' })
        .send('OPTIONS', '/api/v1/content/post');

    const { status, headers } = await preflight(ORIGIN);
    expect([status, headers['access-control-allow-origin']]).toEqual([204, ORIGIN]);
    expect(headers['access-control-allow-headers']).toMatch(/Idempotency-Key.*Prefer/);
    expect(
      (await preflight('https://other.example.com')).headers['access-control-allow-origin'],
    ).toBeUndefined();

    const answer = await suite.root.with({ origin: ORIGIN }).get(TENANTS);
    expect(answer.headers['access-control-expose-headers']).toMatch(
      /Idempotency-Error.*Idempotency-Replayed.*Retry-After/,
    );
  });

  it('logs a request with the address that a trusted proxy gave, and no secret', async () => {
    const headers = { 'x-forwarded-for': '198.51.100.1, 203.0.113.9', 'x-request-id': 'trace-1' };
    await ok(suite.root.get(`${TENANTS}?_=words`, { headers }));

    await eventually(() =>
      expect(suite.cms.logs.find((line) => line.request_id === 'trace-1')).toMatchObject({
        path: TENANTS,
        status: 200,
        address: '203.0.113.9',
      }),
    );
    for (const secret of [
      PASSWORD,
      SETUP_TOKEN,
      suite.root.headers.authorization.slice(7),
      'words',
    ]) {
      expect(suite.cms.output).not.toContain(secret);
    }
  });

  it('shows no internals in a 500, and logs the cause', async () => {
    await suite.database.query('alter table api_keys rename to gone');
    const answer = await suite.root.get('/api/admin/api-keys');
    expect([answer.status, answer.body]).toEqual([500, { error: 'internal server error' }]);
    await eventually(() => expect(suite.cms.output).toContain('no such table: api_keys'));
  });
});
