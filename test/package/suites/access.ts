import { describe, expect, it } from '@jest/globals';
import { expectReplay, type App, type Host } from '../support/host.js';

const ADMIN = '/api/admin/idempotency';
const as = (token: string) => ({ headers: { authorization: `Bearer ${token}` } });

async function statusOf(app: App, path: string, token: string, method = 'GET') {
  return (await app.request(path, { method, ...as(token) }).send()).status;
}

export function describeAccess(host: Host) {
  describe('Passport guards on controllers', () => {
    const app = host.serve('passport');

    it("keeps one user's key from another's", async () => {
      const request = app.request('/guarded');
      await expectReplay(request);
      expect((await request.send(as('bob'))).replayed).toBe('false');
    });

    it('neither stores what a guard refuses nor replays past a guard', async () => {
      const request = app.request('/guarded');
      expect((await request.send(as('nobody'))).status).toBe(401);
      await expectReplay(request);
      expect(await request.send(as('nobody'))).toMatchObject({ status: 401, replayed: undefined });
    });

    it('ignores the key on a route where nobody signs in', async () => {
      const request = app.request('/features/echo');
      await request.send();
      expect((await request.send()).replayed).toBeUndefined();
      expect(await request.runs()).toBe(2);
    });

    it.each([
      ['GET', ''],
      ['GET', '/stats'],
      ['GET', '/a-key'],
      ['DELETE', '/a-key'],
      ['DELETE', '?key=a-key'],
    ])('lets nobody into %s admin%s, which has no guard', async (method, path) => {
      expect(await statusOf(app, ADMIN + path, 'ada', method)).toBe(401);
    });
  });

  describe.each(['passportGuardClass', 'passportGuardMixin'])('adminGuards: %s', (name) => {
    const app = host.serve(name);

    it('lets in admins only', async () => {
      const statuses = ['nobody', 'bob', 'ada'].map((token) => statusOf(app, ADMIN, token));
      expect(await Promise.all(statuses)).toEqual([401, 403, 200]);
    });

    it('clears a key, so that its request runs again', async () => {
      const request = app.request('/guarded');
      await request.send();
      expect(await statusOf(app, `${ADMIN}/${request.key}`, 'ada', 'DELETE')).toBe(204);
      expect((await request.send()).replayed).toBe('false');
    });
  });

  describe.each([
    ['adminMoved', 200],
    ['adminOff', 404],
  ])('adminPath: %s', (name, status) => {
    const app = host.serve(name);

    it('has the admin routes there, and nowhere else', async () => {
      const paths = ['/ops/keys/stats', `${ADMIN}/stats`, '/stats', '/'];
      const statuses = await Promise.all(paths.map((path) => statusOf(app, path, 'ada')));
      expect(statuses).toEqual([status, 404, 404, 404]);
    });
  });
}
