import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { A_POST, POST_TYPE, POSTS, tally } from './support.js';

const METRICS_TOKEN = 'a-token-for-prometheus';

describe('metrics', () => {
  const suite = useCms('sqlite', { env: { METRICS_TOKEN } });
  beforeAll(() => ok(suite.root.post('/api/admin/schemas', POST_TYPE)));

  const scrape = () => suite.cms.anonymous.withToken(METRICS_TOKEN).get('/metrics');
  const lines = async () => (await scrape()).text.split('\n');

  it('are for the token and for super admins, on the admin port', async () => {
    const { anonymous, apiUrl } = suite.cms;
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const { status, headers } = await scrape();
    expect(status).toBe(200);
    expect(headers['content-type']).toMatch(/^text\/plain;.*version=0\.0\.4/);
    expect((await suite.root.get('/metrics')).status).toBe(200);
    expect((await anonymous.get('/metrics')).status).toBe(401);
    expect((await anonymous.withToken(`${METRICS_TOKEN}x`).get('/metrics')).status).toBe(401);
    expect((await admin.get('/metrics')).status).toBe(403);
    expect((await suite.root.get(`${apiUrl}/metrics`)).status).toBe(404);
    expect((await anonymous.withToken(METRICS_TOKEN).get('/api/admin/users')).status).toBe(401);
  });

  it('count requests by route, and keyed ones by outcome', async () => {
    await tally(1, () => suite.root.post(POSTS, A_POST, { key: 'counted' }));
    await tally(2, () => suite.root.post(POSTS, A_POST, { key: 'counted' }));
    await suite.root.post(POSTS, { data: {} }, { key: 'counted' });

    const route = 'method="POST",route="/api/v1/content/:type"';
    expect(await lines()).toEqual(
      expect.arrayContaining([
        `onceward_http_requests_total{${route},status="201"} 3`,
        `onceward_http_requests_total{${route},status="422"} 1`,
        `onceward_http_request_duration_seconds_count{${route}} 4`,
        'onceward_idempotency_outcomes_total{outcome="ran"} 1',
        'onceward_idempotency_outcomes_total{outcome="replayed"} 2',
        'onceward_idempotency_outcomes_total{outcome="parameters_mismatch"} 1',
        'onceward_idempotency_outcomes_total{outcome="store_unavailable"} 0',
        'onceward_idempotency_store_duration_seconds_count{operation="claim",result="ok"} 4',
      ]),
    );
  });

  it('show a key while it is in flight', async () => {
    const release = await suite.database.blockWrites('entries');
    const running = suite.root.post(POSTS, A_POST, { key: 'held' });
    await eventually(async () =>
      expect(await lines()).toContain('onceward_idempotency_keys_in_flight 1'),
    ).finally(release);
    await running;
    await eventually(async () =>
      expect(await lines()).toContain('onceward_idempotency_keys_in_flight 0'),
    );
  });

  it('take no label from what a client sends', async () => {
    const { id } = await ok(suite.root.get('/api/admin/auth/me'));
    for (const path of ['/', '/assets/', '/content/', '/api/v1/', '/api/admin/idempotency/']) {
      await suite.root.get(`${path}private-text?private-text`, { key: 'private-text' });
    }
    await suite.root.send('PROPFIND', '/api/admin/private-text');
    const { text } = await scrape();
    expect(text).toContain('method="OTHER"');
    expect(text).not.toMatch(new RegExp(`private-text|PROPFIND|${id}`));
  });

  it('are each in the manual', async () => {
    const names = (text: string) =>
      new Set(text.match(/onceward_\w+?(total|seconds|flight|messages)\b/g));
    expect(names(readFileSync('docs/cms/operations.md', 'utf8'))).toEqual(
      names((await scrape()).text),
    );
  });
});
