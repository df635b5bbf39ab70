import { describe, expect, it } from '@jest/globals';
import { json, type Host } from '../support/host.js';

export function describeAddOns(host: Host) {
  describe.each(['globalConfig', 'localConfig', 'asyncOptions'])('ConfigService: %s', (name) => {
    const app = host.serve(name);

    it('supplies a setting', async () => {
      const request = app.request('/features/echo', json([name]));
      const keyless = { headers: { 'idempotency-key': '' } };
      expect((await request.send(keyless)).headers['idempotency-key']).toMatch(/^auto-/);
      expect((await request.send(keyless)).replayed).toBe('true');
    });
  });

  describe.each([
    ['healthy', { status: 'up', ready: true, degraded: false }],
    [
      'degraded',
      {
        status: host.installation.version.nest > 11 ? 'degraded' : 'up',
        ready: false,
        degraded: true,
      },
    ],
  ])('Terminus: %s', (name, report) => {
    const app = host.serve(name);

    it('reports on the store, and stays in service', async () => {
      const response = await fetch(`${app.origin}/health`);
      expect(response.status).toBe(200);
      expect(((await response.json()) as any).details.idempotency).toEqual({
        ...report,
        backend: 'memory',
        shared: false,
        reason: expect.stringContaining('no Redis answered'),
      });
    });
  });

  describe('Swagger', () => {
    const app = host.serve('swagger');

    it('shows the header and its refusals on the routes that honour keys', async () => {
      const { paths }: any = await (await fetch(`${app.origin}/docs-json`)).json();
      const header = (path: string, method: string) =>
        paths[path][method].parameters.find(({ name }: any) => name === 'Idempotency-Key');

      expect(header('/features/echo', 'post')).toMatchObject({ in: 'header', required: false });
      expect(header('/features/required', 'put')).toMatchObject({ required: true });
      expect(header('/features/skipped', 'post')).toBeUndefined();
      expect(header('/sessions', 'post')).toBeUndefined();
      expect(header('/features/read', 'get')).toBeUndefined();
      expect(header('/api/admin/idempotency/{key}', 'delete')).toBeUndefined();
      expect(Object.keys(paths['/features/echo'].post.responses)).toEqual([
        '201',
        '400',
        '409',
        '410',
        '413',
        '422',
        '503',
      ]);
    });
  });

  describe('a mistake in set-up', () => {
    it.each([
      ['importedBothWays', /Keep the import in the root module/],
      ['forRootTwice', /Keep the import in the root module/],
      ['misspeltOption', /no option "lockTTL".*lockTtl/],
      ['bareNumber', /IDEMPOTENCY_LOCK_TTL.*such as 30s/],
      ['ledgerClass', /receipts must be a ledger/],
      ['guardWithoutProvider', /adminGuards: NeedyGuard.*List it in the providers/],
      ['statusInBothLists', /CardsController\.charge.*402/s],
      ['misspeltRouteOption', /CardsController\.charge.*"guest"/s],
      ['keyAsText', /CardsController\.charge.*key.*function/s],
      ['unreachableRedis', /REDIS_URL/],
    ])('stops the boot and says what to change: %s', async (name, message) => {
      await expect(host.start(name)).rejects.toThrow(message);
      await host.call('errors');
    });
  });
}
