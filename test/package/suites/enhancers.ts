import { describe, expect, it } from '@jest/globals';
import { expectReplay, json, type Host } from '../support/host.js';

export function describeEnhancers(host: Host) {
  describe('middleware, a prefix, versions, a filter and request scope', () => {
    const app = host.serve('dressed', '/shop/v1/');

    it('encodes a replay in a way that its own client takes', async () => {
      const request = app.request('answers/value/long', { headers: { 'accept-encoding': 'gzip' } });
      const { first, second } = await expectReplay(request, {
        headers: { 'accept-encoding': 'identity' },
      });
      const third = await request.send({ headers: { 'accept-encoding': 'br' } });
      const encodings = [first, second, third].map(({ headers }) => headers['content-encoding']);
      // Fastify compresses in a hook, which the stored answer has been through already.
      expect(encodings).toEqual([
        'gzip',
        undefined,
        host.platform === 'fastify' ? undefined : 'br',
      ]);
      expect(third.text).toBe(first.text);
    });

    it('makes the headers of CORS, helmet and other middleware afresh', async () => {
      const request = app.request('features/echo', { headers: { origin: 'https://a.test' } });
      const { first, second } = await expectReplay(request, {
        headers: { origin: 'https://b.test' },
      });
      expect(second.headers).toMatchObject({
        'access-control-allow-origin': 'https://b.test',
        'content-security-policy': expect.stringContaining('default-src'),
        'x-afterwards': 'yes',
        'x-steps': 'one',
      });
      expect(second.headers['x-exchange']).not.toBe(first.headers['x-exchange']);
    });

    it('answers a preflight for a used key', async () => {
      const request = app.request('features/echo');
      await request.send();
      const headers = { origin: 'https://a.test', 'access-control-request-method': 'POST' };
      expect((await request.send({ method: 'OPTIONS', headers })).status).toBe(204);
    });

    it('takes another version for another endpoint', async () => {
      const request = app.request('features/echo');
      await request.send();
      const other = await request.send({}, '/shop/v2/features/echo');
      expect(other.headers['idempotency-error']).toBe('endpoint_mismatch');
    });

    it('serves the admin routes below the prefix, without a version', async () => {
      const request = app.request('features/echo');
      await request.send();
      const row = await request.send(
        { method: 'GET' },
        `/shop/api/admin/idempotency/${request.key}`,
      );
      expect(JSON.parse(row.text)).toMatchObject({ path: '/shop/v1/features/echo', user_id: '1' });
    });

    it("hands a refusal to the host's filter, with its headers set", async () => {
      const request = app.request('features/echo', json(['one']));
      await request.send();
      const refusal = await request.send(json(['two']));
      expect(refusal.status).toBe(422);
      expect(refusal.headers['idempotency-error']).toBe('parameters_mismatch');
      expect(JSON.parse(refusal.text).problem).toMatch(/different request parameters/);
    });

    it('gives request-scoped providers and interceptors their own request', async () => {
      const requests = [app.request('scoped'), app.request('scoped')];
      const answers = await Promise.all(requests.map((request) => expectReplay(request)));
      expect(answers.map(({ second }) => second.text)).toEqual(requests.map(({ key }) => key));
      expect(new Set(answers.map(({ first }) => first.headers['x-scope'])).size).toBe(2);
    });

    it('follows the three decorators', async () => {
      const required = app.request('features/required', { method: 'PUT' });
      expect((await expectReplay(required)).second.text).toBe(required.key);
      const keyless = await required.send({ headers: { 'idempotency-key': '' } });
      expect(keyless.headers['idempotency-error']).toBe('key_required');

      const skipped = app.request('features/skipped');
      await skipped.send();
      expect((await skipped.send()).replayed).toBeUndefined();
      expect(await skipped.runs()).toBe(2);
    });
  });

  describe('a serializer', () => {
    const app = host.serve('serializer');

    it('has left out of the replay what it left out of the answer', async () => {
      const { second } = await expectReplay(app.request('/features/account'));
      expect(second.text).toBe('{"name":"Ada"}');
    });
  });

  describe('timeout() outside the module', () => {
    const app = host.serve('outerTimeout');

    it.each([
      ['mapped', 408],
      ['bare', 500],
    ])('holds the key after a %s timeout, and never runs again', async (kind, status) => {
      const request = app.request('/features/echo');
      await request.hold();
      expect((await request.send({ headers: { 'x-timeout': kind } })).status).toBe(status);
      expect((await request.send()).status).toBe(409);
      await request.release();
      expect((await request.retry()).headers['idempotency-error']).toBe('answer_not_kept');
      expect(await request.runs()).toBe(1);
      await host.call('errors');
    });
  });

  describe('timeout() inside the module', () => {
    const app = host.serve('innerTimeout');

    it.each([
      ['mapped', 408, 408],
      ['bare', 500, 409],
    ])('starts no second run beside one that a %s timeout left', async (kind, first, second) => {
      const request = app.request('/features/echo');
      await request.hold();
      expect((await request.send({ headers: { 'x-timeout': kind } })).status).toBe(first);
      expect((await request.send()).status).toBe(second);
      await request.release();
      expect(await request.runs()).toBe(1);
      await host.call('errors');
    });
  });
}
