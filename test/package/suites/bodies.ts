import { createHash, randomBytes } from 'node:crypto';
import { request as httpRequest } from 'node:http';
import { describe, expect, it } from '@jest/globals';
import { expectReplay, json, type Host } from '../support/host.js';

function upload(content: Buffer<ArrayBuffer>): RequestInit {
  const body = new FormData();
  body.set('file', new Blob([content]), 'photo.png');
  return { body };
}

const CSV = { 'content-type': 'text/csv' };

const sha256 = (content: Buffer) => createHash('sha256').update(content).digest('hex');

export function describeBodies(host: Host) {
  describe.each([
    ['without rawBody', 'plain'],
    ['with rawBody', 'rawBody'],
  ])('request bodies, %s', (_, name) => {
    const app = host.serve(name, '/features/');

    it.each([
      ['JSON', 'echo', json({ a: 1, b: 2 }), json({ b: 2, a: 1 }), json({ a: 1, b: 3 })],
      [
        'a form',
        'echo',
        { body: new URLSearchParams('a=1') },
        {},
        { body: new URLSearchParams('a=2') },
      ],
      ['plain text', 'echo', { body: 'one' }, {}, { body: 'two' }],
      ['text that no parser reads', 'unparsed', { headers: CSV, body: 'one' }, {}, { body: 'two' }],
      ['an upload', 'upload', upload(Buffer.from('one')), {}, upload(Buffer.from('two'))],
    ])('tells a repeat of %s from other content', async (_, path, first, same, other) => {
      const request = app.request(path, first);
      expect((await expectReplay(request, same)).first.status).toBe(201);
      expect((await request.send(other)).headers['idempotency-error']).toBe('parameters_mismatch');
    });

    it('replays what a validation pipe refused', async () => {
      const request = app.request('validated', json({ quantity: 'many' }));
      const first = await request.send();
      expect(first).toMatchObject({ status: 400, replayed: 'false' });
      expect(await request.send()).toMatchObject({ text: first.text, replayed: 'true' });
    });

    describe.each([
      ['a small upload', 10_000],
      ['an upload over 64 KiB', 3_000_000],
    ])('%s', (_, size) => {
      const content = randomBytes(size);

      it('reaches the route whole, and is replayed', async () => {
        const request = app.request('upload', upload(content));
        expect((await expectReplay(request)).first.text).toBe(sha256(content));
        expect((await request.send(upload(randomBytes(size)))).status).toBe(422);
      });

      it('reaches the route whole when it is chunked', async () => {
        const { body, headers } = new Response(upload(content).body);
        const request = app.request('upload', { headers: Object.fromEntries(headers) });
        expect((await request.send({ body, duplex: 'half' })).text).toBe(sha256(content));
      });

      it('leaves its key free when it is cut off half way', async () => {
        const request = app.request('upload', upload(content));
        const encoded = new Response(upload(content).body);
        const bytes = Buffer.from(await encoded.arrayBuffer());
        const headers = { ...request.headers, ...Object.fromEntries(encoded.headers) };
        const cut = httpRequest(request.url, { method: 'POST', headers, agent: false });
        cut.setHeader('content-length', bytes.length).on('error', () => {});
        await new Promise((resolve) => cut.write(bytes.subarray(0, size / 2), resolve));
        cut.destroy();
        await request.until({ hungUp: true });

        expect(await request.retry()).toMatchObject({ text: sha256(content), replayed: 'false' });
        expect(await request.runs()).toBe(1);
        await host.call('errors');
      });
    });
  });
}
