import { describe, expect, it } from '@jest/globals';
import { expectReplay, json, type Host } from '../support/host.js';

export function describeRouteOptions(host: Host) {
  describe('the options of a route', () => {
    const app = host.serve('routeOptions', '/options/');

    it('gives a key to its scope, whoever is signed in', async () => {
      const request = app.request('scope?cart=1');
      await expectReplay(request, { headers: { authorization: 'Bearer bob' } });
      expect((await request.send({}, 'scope?cart=2')).replayed).toBe('false');
    });

    it('compares a body over 64 KiB whole', async () => {
      const text = 'x'.repeat(80_000);
      const request = app.request('whole', json({ text, last: 1 }));
      await expectReplay(request, json({ last: 1, text }));
      expect((await request.send(json({ text, last: 2 }))).status).toBe(422);
    });

    it('compares only what its function picks', async () => {
      const request = app.request('picked', json({ amount: 1, attempt: 1 }));
      await expectReplay(request, json({ amount: 1, attempt: 2 }));
      expect((await request.send(json({ amount: 2, attempt: 1 }))).status).toBe(422);
    });

    it.each([
      [429, 2],
      [402, 1],
    ])('with retryOn 429, runs a route that answers %d %d time(s)', async (status, runs) => {
      const request = app.request('retry-on', json({ status }));
      expect([await request.send(), await request.send()]).toMatchObject([{ status }, { status }]);
      expect(await request.runs()).toBe(runs);
    });

    it.each(['key', 'scope', 'compare'])(
      'runs nothing and holds no key when its %s throws',
      async (option) => {
        const request = app.request(`failing/${option}`);
        expect((await request.send()).status).toBe(500);
        expect(await host.call('errors')).not.toEqual([]);
        expect(await request.runs()).toBe(0);
        expect((await request.send({}, '/features/echo')).replayed).toBe('false');
      },
    );
  });
}
