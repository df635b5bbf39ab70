import { text } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { BadRequestException } from '@nestjs/common';
import { eventually } from '../support/waiting.js';
import { expectRefusal, expectReplayOf, multipart, open, type Call } from './client.js';
import { hostsOn, STORES } from './host.js';

const plain = (body: unknown): Call => ({ type: 'text/plain', body });
const form = (body: string): Call => ({ type: 'application/x-www-form-urlencoded', body });
const sized = (bytes: number, letter: string) => `{"a":"${letter.repeat(bytes - 8)}"}`;
const deep = (leaf: string) => `${'['.repeat(30_000)}${leaf}${']'.repeat(30_000)}`;

const SAME: [string, Call, Call][] = [
  ['member order', { body: '{"a":1,"b":{"c":2,"d":3}}' }, { body: '{"b":{"d":3,"c":2},"a":1}' }],
  [
    'spacing and spelling',
    { body: '{"a":1.0,"b":"é"}' },
    { body: ' { "a": 1e0, "b": "\\u00e9" }\r\n' },
  ],
  ['framing', { body: '{"a":1}' }, { body: ['{"a"', ':1}'] }],
  ['the framing of text', plain('one two'), plain(['one', ' two'])],
  ['an empty body and none', plain(['']), plain(undefined)],
  ['a multipart boundary', multipart('first', 'hello'), multipart('another-one', 'hello')],
  ['bodies past the limit', { body: sized(65_537, 'x') }, { body: sized(65_537, 'y') }],
  ['a second body past the limit', { body: '{}' }, { body: [sized(65_537, 'y')] }],
  ['a first body past the limit', plain(['x'.repeat(200_000)]), plain('y')],
];

const DIFFERENT: [string, Call, Call][] = [
  ['array order', { body: '[1,2]' }, { body: '[2,1]' }],
  ['__proto__', { body: '{"__proto__":{"a":1}}' }, { body: '{"__proto__":{"a":2}}' }],
  ['a deep leaf', { body: deep('1') }, { body: deep('2') }],
  ['text', plain('one'), plain('two')],
  ['a form', form('a=1'), form('a=2')],
  ['an upload', multipart('b', 'one'), multipart('b', 'two')],
  ['bodies of exactly the limit', { body: sized(65_536, 'x') }, { body: [sized(65_536, 'y')] }],
  ['chunked text of the limit', plain(['x'.repeat(65_535), 'a']), plain(['x'.repeat(65_535), 'b'])],
  [
    'the queries of large bodies',
    { path: '/run?a', body: sized(70_000, 'x') },
    { path: '/run?b', body: sized(70_000, 'x') },
  ],
];

describe.each(STORES)('parameters, on the %s store', (store) => {
  const hosts = hostsOn(store);

  describe.each([true, false])('with rawBody %s', (rawBody) => {
    it('replays a request that means the same', async () => {
      const host = await hosts.start({ rawBody });
      for (const [key, first, second] of SAME) {
        await host.send({ key, ...first });
        expect([key, (await host.send({ key, ...second })).replayed]).toEqual([key, 'true']);
        expect((await host.admin(`/${encodeURIComponent(key)}`)).json.replay_count).toBe(1);
      }
    });

    it('refuses one that does not', async () => {
      const host = await hosts.start({ rawBody });
      for (const [key, first, second] of DIFFERENT) {
        expect([key, (await host.send({ key, ...first })).status]).toEqual([key, 201]);
        expect([key, (await host.send({ key, ...second })).error]).toEqual([
          key,
          'parameters_mismatch',
        ]);
      }
    });

    it('compares the body as it arrived, whatever the handler does to it', async () => {
      const host = await hosts.start({ rawBody });
      host.handler = (request) => Object.assign(request.body, { item: 'changed' });
      expectReplayOf(await host.send(), await host.send());
    });
  });

  it('tells apart integers that a double cannot', async () => {
    const host = await hosts.start();
    await host.send({ body: '{"cents":9007199254740992}' });
    expectRefusal(
      await host.send({ body: '{"cents":9007199254740993}' }),
      422,
      'parameters_mismatch',
    );
  });

  it.each([0, 10, 65_536, 300_000])('leaves %i unparsed bytes for the route', async (size) => {
    const host = await hosts.start();
    host.handler = async (request) => ({ length: (await text(request)).length });
    const body = 'x'.repeat(size);
    expect((await host.send({ key: 'whole', ...plain(body) })).json).toEqual({ length: size });
    expect((await host.send({ key: 'chunked', ...plain([body]) })).json).toEqual({ length: size });
  });

  it('stores the refusal of a route that stops reading a whole body', async () => {
    const host = await hosts.start();
    host.handler = async (request) => {
      for await (const chunk of request) throw new BadRequestException(`bad line: ${chunk}`);
    };
    expectReplayOf(await host.send(plain('one')), await host.send(plain('one')));
  });

  it('stores no refusal of an upload that was cut short', async () => {
    const host = await hosts.start();
    host.handler = (request, response) =>
      text(request).then(
        () => 'stored',
        () => void response.status(400),
      );
    const upload = open(host.port, { type: 'text/plain', headers: { 'content-length': '200000' } });
    upload.on('error', () => {}).write('x'.repeat(100_000));
    await eventually(() => expect(host.runs).toBe(1));
    upload.destroy();
    await eventually(async () => {
      expect((await host.send(plain('x'.repeat(200_000)))).text).toBe('stored');
    });
  });
});
