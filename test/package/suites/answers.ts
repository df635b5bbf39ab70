import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { eventually } from '../../support/waiting.js';
import { expectReplay, type Host, type KeyedRequest } from '../support/host.js';

const MIB = 1 << 20;

const ANSWERS: [path: string, status: number, text: string][] = [
  ['value/object', 201, '{"id":1}'],
  ['value/long', 201, 'long long'],
  ['value/zero', 201, '0'],
  ['value/empty', 201, ''],
  ['value/false', 201, 'false'],
  ['value/null', 201, ''],
  ['value/nothing', 201, ''],
  ['no-content', 204, ''],
  ['observable', 201, 'last'],
  ['buffer', 201, '[1,2]'],
  ['redirect', 303, '/elsewhere'],
  ['render', 201, 'Hello, Ada'],
  ['exception', 404, 'no such thing'],
  ['next', 404, 'passed on'],
  ['file', 201, 'whole'],
  ['stream', 201, 'one two'],
  ['res/json', 202, '{"id":2}'],
  ['res/later', 200, 'one two'],
  ['res/pipeline', 201, 'one two'],
  ['res/download', 201, 'Hello, NAME'],
  ['res/gzip', 201, 'packed'],
  ['passthrough', 200, 'ok'],
];

/** Where Fastify answers otherwise than Express, with or without the module. */
const FASTIFY_TEXTS: Record<string, string> = {
  'value/null': 'null',
  buffer: '\x01\x02',
  redirect: '',
};

const ROUTE_HEADERS = [
  'content-type',
  'content-disposition',
  'etag',
  'link',
  'location',
  'x-fixed',
];

/** How much the handler has produced by the time it stops for a client that doesn't read. */
function producedAtRest(request: KeyedRequest) {
  return eventually(async () => {
    const { produced } = await request.state();
    await sleep(300);
    expect((await request.state()).produced).toBe(produced);
    return produced;
  });
}

export function describeAnswers(host: Host) {
  const texts = host.platform === 'fastify' ? FASTIFY_TEXTS : {};
  const answers = ANSWERS.map(
    ([path, status, text]) => [path, status, texts[path] ?? text] as const,
  );

  describe.each([
    ['with nothing else', 'plain', ''],
    ['behind compression, helmet, a filter and interceptors', 'dressed', '/shop/v1'],
  ])('answers, %s', (_, name, prefix) => {
    const app = host.serve(name, `${prefix}/answers/`);

    it.each(answers)('replays %s', async (path, status, text) => {
      const { first, second } = await expectReplay(app.request(path));
      expect(first).toMatchObject({ status, text: text && expect.stringContaining(text) });
      for (const header of ROUTE_HEADERS)
        expect(second.headers[header]).toBe(first.headers[header]);
      expect(await host.call('errors')).toEqual([]);
    });

    it.each(answers)(
      'keeps %s for the retry of a client that hung up',
      async (path, status, text) => {
        const request = app.request(path);
        await request.hangUp();
        expect(await request.retry()).toMatchObject({
          status,
          text: text && expect.stringContaining(text),
          replayed: 'true',
        });
        expect(await request.runs()).toBe(1);
        // Once the answer is stored, a pipeline learns of the hang-up, as it would without the module.
        const errors: string[] = await host.call('errors');
        expect(errors.filter((error) => !error.includes('Premature close'))).toEqual([]);
      },
    );

    it('sends a cookie with the first answer only', async () => {
      const { first, second } = await expectReplay(app.request('passthrough'));
      expect(first.headers['set-cookie']).toContain('session=secret');
      expect(second.headers['set-cookie']).toBeUndefined();
    });

    it('runs again at once after a 500', async () => {
      const request = app.request('fails-once');
      expect((await request.send()).status).toBe(500);
      expect(await request.send()).toMatchObject({ status: 201, replayed: 'false' });
      await host.call('errors');
    });

    it('never passes off a stream that broke as a whole answer', async () => {
      const request = app.request('breaks-once');
      await expect(request.send()).rejects.toThrow();
      expect(await request.send()).toMatchObject({ status: 410 });
      await host.call('errors');
    });

    it.each(['file', 'pipeline'])('streams a huge %s at the pace of its reader', async (way) => {
      const request = app.request(`huge/${way}/64`);
      const headers = { ...request.headers, 'accept-encoding': 'gzip' };
      const sent = httpRequest(request.url, { method: 'POST', headers, agent: false }).end();
      const [response] = await once(sent, 'response');
      // The 8 MiB that might have been kept, and what the sockets' buffers hold.
      expect(await producedAtRest(request)).toBeLessThan(32 * MIB);

      let received = 0;
      const body = response.headers['content-encoding'] ? response.pipe(createGunzip()) : response;
      for await (const chunk of body) received += chunk.length;
      expect(received).toBe(64 * MIB);
      expect((await request.send()).headers['idempotency-error']).toBe('answer_not_kept');
      expect(await request.runs()).toBe(1);
    });

    it.each(['file', 'pipeline'])('stops a huge %s whose client has gone', async (way) => {
      const request = app.request(`huge/${way}/1024`);
      await request.hangUp();
      expect((await request.retry()).status).toBe(410);
      expect(await producedAtRest(request)).toBeLessThan(32 * MIB);
      expect(await request.runs()).toBe(1);
    });
  });
}
