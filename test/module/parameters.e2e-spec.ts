import { randomUUID } from 'node:crypto';
import { readdirSync, readlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { BadRequestException, VersioningType } from '@nestjs/common';
import { eventually } from '../support/waiting.js';
import { expectRefusal, expectReplayOf, multipart, open, type Call } from './client.js';
import { hostsOn, NO_TENANT, STORES } from './host.js';

const plain = (body: unknown): Call => ({ type: 'text/plain', body });
const form = (body: string): Call => ({ type: 'application/x-www-form-urlencoded', body });
const sized = (bytes: number, letter: string) => `{"a":"${letter.repeat(bytes - 8)}"}`;
const large = (last: string) => `${'x'.repeat(199_999)}${last}`;
const unparsed = (body: string): Call => ({ type: 'application/vnd.api+json', body });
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
  [
    'large JSON',
    { body: `{"a":1,"b":"${large('x')}"}` },
    { body: [`{"b":"${large('x')}","a":1}`] },
  ],
  [
    'large JSON that no parser reads',
    unparsed(`[1,"${large('x')}"]`),
    unparsed(`[1.0, "${large('x')}"]`),
  ],
  ['the framing of large text', plain(large('x')), plain(['x'.repeat(199_999), 'x'])],
  ['the boundary of a large upload', multipart('a', large('x')), multipart('bb', large('x'))],
  [
    'a boundary that makes an upload large',
    multipart('a', 'x'.repeat(65_400)),
    multipart('b'.repeat(70), 'x'.repeat(65_400)),
  ],
  ['a large integer', { body: '{"a":9007199254740993}' }, { body: '{ "a": 9007199254740993.0 }' }],
];

const LARGE: [string, Call, Call][] = [
  ['large JSON', { body: sized(200_000, 'x') }, { body: sized(200_000, 'y') }],
  ['large text', plain(large('x')), plain([large('y')])],
  ['a large upload', multipart('b', large('x')), multipart('b', large('y'))],
  ['a large second body', { body: '{}' }, { body: [sized(65_537, 'y')] }],
  ['a large first body', plain([large('x')]), plain('y')],
];

const DIFFERENT: [string, Call, Call][] = [
  ...LARGE,
  ['integers past 2^53', { body: '[9007199254740992]' }, { body: '[9007199254740993]' }],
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

    it('compares no body past maxComparedBody, whose keys replay once it is unset', async () => {
      const limited = await hosts.start({ rawBody, options: { maxComparedBody: 65_536 } });
      const host = await hosts.start({ rawBody });
      for (const [key, first, second] of LARGE) {
        const response = await limited.send({ key, ...first });
        expectReplayOf(response, await limited.send({ key, ...second }));
        expectReplayOf(response, await host.send({ key, ...first }));
      }
    });

    it('compares the body as it arrived, whatever the handler does to it', async () => {
      const host = await hosts.start({ rawBody });
      host.handler = (request) => Object.assign(request.body, { item: 'changed' });
      expectReplayOf(await host.send(), await host.send());
    });
  });

  it.each([0, 10, 65_536, 65_537, 3_000_000])(
    'leaves %i unparsed bytes for the route',
    async (size) => {
      const host = await hosts.start();
      host.handler = async (request) => ({ whole: (await text(request)) === body });
      const body = Array.from({ length: size }, (_, i) => i % 7).join('');
      expect((await host.send({ key: 'whole', ...plain(body) })).json).toEqual({ whole: true });
      expect((await host.send({ key: 'chunked', ...plain([body]) })).json).toEqual({ whole: true });
    },
  );

  it('stores the refusal of a route that stops reading a whole body', async () => {
    const host = await hosts.start();
    host.handler = async (request) => {
      for await (const chunk of request) throw new BadRequestException(`bad line: ${chunk}`);
    };
    expectReplayOf(await host.send(plain('one')), await host.send(plain('one')));
  });

  it('stores no refusal of an upload that was cut short', async () => {
    const host = await hosts.start({ options: { maxComparedBody: 65_536 } });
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

describe('parameters', () => {
  const hosts = hostsOn('memory');

  const temporaryFiles = () =>
    readdirSync('/proc/self/fd').filter((fd) => {
      try {
        return /onceward-[\da-f-]{36} \(deleted\)$/.test(readlinkSync(`/proc/self/fd/${fd}`));
      } catch {
        return false;
      }
    });

  it('holds no key while a large body arrives, and leaves no temporary file open', async () => {
    const host = await hosts.start();
    const body = 'x'.repeat(2_000_000);
    const upload = open(host.port, {
      type: 'text/plain',
      headers: { 'content-length': '2000000' },
    });
    upload.on('error', () => {}).write(body.slice(0, 500_000));
    await eventually(() => expect(temporaryFiles()).toHaveLength(1));
    expect((await host.admin('/stats')).json.total).toBe(0);
    upload.destroy();

    expectReplayOf(await host.send(plain(body)), await host.send(plain(body)));
    host.handler = (request) =>
      new Promise((resolve) => request.once('readable', () => resolve(1)));
    await host.send({ key: 'half read', ...plain(body) });
    await eventually(() => expect(temporaryFiles()).toEqual([]));
    expect(host.runs).toBe(2);
  });

  it('refuses at once a body that the disk has no room for', async () => {
    const host = await hosts.start();
    const headers = { 'content-length': String(2 ** 50) };
    const upload = open(host.port, { type: 'text/plain', headers }).on('error', () => {});
    upload.write(large('x'));
    const response: any = await new Promise((resolve) => upload.once('response', resolve));
    expect([response.statusCode, host.runs]).toEqual([413, 0]);
    expect(await text(response)).toContain('too large to compare');
    upload.destroy();
  });

  it('compares a body that middleware has consumed, or else runs nothing', async () => {
    const toDisk = (request: any, _: unknown, next: () => void) =>
      void text(request).then(() => {
        request.file = { fieldname: 'file', originalname: 'a.txt', size: 3, path: randomUUID() };
        request.body = {};
        next();
      });
    const host = await hosts.start({ configure: (app) => app.use(toDisk) });
    for (const [key, content] of Object.entries({ small: String, large })) {
      const send = (last: string) => host.send({ key, ...multipart(randomUUID(), content(last)) });
      expectReplayOf(await send('a'), await send('a'));
      expectRefusal(await send('b'), 422, 'parameters_mismatch');
    }
    const compressed = { ...multipart('b', 'one'), headers: { 'content-encoding': 'gzip' } };
    expect([(await host.send(compressed)).status, host.runs]).toEqual([500, 2]);
    expect(host.logs.join()).toContain('compare function');
  });

  it.each(['X-Tenant-ID', 'X-Org', 'Stripe-Account', 'Host'])(
    'include %s where the tenant is only assumed',
    async (name) => {
      const host = await hosts.start();
      const send = (value: string, tenant = NO_TENANT) =>
        host.send({ tenant, headers: { [name]: value } });
      expectReplayOf(await send('a.shop.test'), await send('a.shop.test'));
      expectRefusal(await send('b.shop.test'), 422, 'parameters_mismatch');
      expectReplayOf(await send('a.shop.test', 'known'), await send('b.shop.test', 'known'));
    },
  );

  it("don't include a replica's address", async () => {
    const host = await hosts.start();
    const send = (address: string) => host.send({ tenant: NO_TENANT, headers: { host: address } });
    expectReplayOf(await send('10.0.0.1:3000'), await send('replica-2:3001'));
  });

  it.each([
    [{ type: VersioningType.HEADER, header: 'X-Version' }, 'x-version', ''],
    [{ type: VersioningType.MEDIA_TYPE, key: 'v=' }, 'accept', 'application/json;v='],
    [{ type: VersioningType.CUSTOM, extractor: (r: any) => r.headers.api }, 'api', ''],
  ] as [any, string, string][])('include a version in a header: %j', async (how, name, prefix) => {
    const host = await hosts.start({
      configure: (app) => app.enableVersioning({ ...how, defaultVersion: ['1', '2'] }),
    });
    const send = (version: number) => host.send({ headers: { [name]: prefix + version } });
    expectReplayOf(await send(1), await send(1));
    expectRefusal(await send(2), 422, 'parameters_mismatch');
  });
});
