import { connect } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const TENANTS = '/api/admin/tenants';
const METRICS_TOKEN = 'a-metrics-token-for-tests';

describe('pipelined requests', () => {
  const suite = useCms('sqlite', { env: { METRICS_TOKEN } });

  function written(id: string, line: string, more: string[] = [], body = '') {
    const headers = [
      'Host: localhost',
      `Authorization: ${suite.root.headers.authorization}`,
      `X-Request-Id: piped-${id}`,
      'Content-Type: application/json',
      `Content-Length: ${body.length}`,
    ];
    return [`${line} HTTP/1.1`, ...headers, ...more, '', body].join('\r\n');
  }
  const tenant = (slug: string) => JSON.stringify({ slug, name: slug });
  const create = (slug: string) =>
    written(slug, `POST ${TENANTS}`, [`Idempotency-Key: ${slug}`], tenant(slug));
  const metrics = async () =>
    (await suite.cms.anonymous.withToken(METRICS_TOKEN).get('/metrics')).text;

  it('end, and are logged once, when their client hangs up before their turn', async () => {
    const release = await suite.database.blockWrites('tenants');
    const socket = connect(Number(new URL(suite.cms.adminUrl).port), '127.0.0.1');
    socket.write(create('first') + create('second') + written('read', `GET ${TENANTS}`));
    await eventually(async () =>
      expect((await ok(suite.root.get('/api/admin/idempotency/stats'))).in_flight).toBe(2),
    ).finally(() => {
      socket.destroy();
      return release();
    });

    await eventually(async () => expect(await metrics()).toMatch(/requests_in_flight 1$/m));
    await eventually(() => {
      const ids = suite.cms.logs.map((line) => String(line.request_id));
      expect(ids.filter((id) => id.startsWith('piped-')).sort()).toEqual([
        'piped-first',
        'piped-read',
        'piped-second',
      ]);
    });
    expect(await metrics()).toMatch(/requests_total\{method="GET",route="\/api\/admin\/tenants"/);
    expect((await suite.root.post(TENANTS, tenant('second'), { key: 'second' })).status).toBe(201);
  });
});
