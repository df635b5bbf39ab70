import { describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const TENANTS = '/api/admin/tenants';

describe.each(inThisRun(ENGINES))('shutting down on %s', (engine) => {
  const suite = useCms(engine);
  const addTenant = (client: ApiClient, slug: string, signal?: AbortSignal) =>
    client.post(TENANTS, { slug, name: slug }, { key: slug, signal });

  it('turns unready, and goes on serving while it drains', async () => {
    const cms = await suite.replica({ env: { SHUTDOWN_DRAIN: '1h' } });
    cms.signal('SIGTERM');

    await eventually(async () => expect((await cms.anonymous.get('/readyz')).status).toBe(503));
    await ok(cms.anonymous.get('/healthz'));
    const { status, headers } = await addTenant(suite.root.on(cms), 'draining');
    expect([status, headers.connection]).toEqual([201, 'close']);
  });

  it.each([
    ['waits', false],
    ['left', true],
  ])('finishes a running write whose client %s, and exits with 0', async (slug, hangsUp) => {
    const cms = await suite.replica();
    const client = suite.root.on(cms);
    const hangUp = new AbortController();

    const release = await suite.database.blockWrites('tenants');
    const pending = addTenant(client, slug, hangUp.signal).catch(() => undefined);
    await eventually(async () =>
      expect((await ok(client.get('/api/admin/idempotency/stats'))).in_flight).toBe(1),
    );
    if (hangsUp) hangUp.abort();
    cms.signal('SIGTERM');
    await eventually(() => expect(client.get('/healthz')).rejects.toThrow()).finally(release);

    expect((await pending)?.status).toBe(hangsUp ? undefined : 201);
    expect(await cms.exited).toBe(0);
    const retry = await addTenant(suite.root, slug);
    expect([retry.status, retry.headers['idempotency-replayed']]).toEqual([201, 'true']);
  });
});
