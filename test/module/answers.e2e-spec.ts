import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as turn } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { Controller, Header, Post, Redirect, Sse, StreamableFile } from '@nestjs/common';
import compression from 'compression';
import { delay, of } from 'rxjs';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf, open } from './client.js';
import { hostsOn, STORES } from './host.js';

const BINARY = randomBytes(100_000);
const FILE = resolve('package-lock.json');

async function* slowly(...chunks: string[]) {
  for (const chunk of chunks) yield await turn(chunk);
}

async function* failing() {
  yield* slowly('half');
  throw new Error('the disk is gone');
}

const WAYS: [
  name: string,
  path: string,
  answer: (response: any) => unknown,
  body: string | Buffer,
][] = [
  ['an object', '/run', () => ({ a: 1 }), '{"a":1}'],
  ['zero', '/run', () => 0, '0'],
  ['empty text', '/run', () => '', ''],
  ['false', '/run', () => false, 'false'],
  ['null', '/run', () => null, ''],
  ['nothing', '/run', () => undefined, ''],
  ['a 204', '/run', (response) => void response.status(204), ''],
  ['an observable', '/run', () => of('first', 'last').pipe(delay(5)), 'last'],
  ['a file of bytes', '/run', () => new StreamableFile(BINARY), BINARY],
  ['a file from a stream', '/run', () => new StreamableFile(Readable.from(slowly('a', 'b'))), 'ab'],
  ['a generator', '/run', () => slowly('a', 'b'), 'ab'],
  ['send', '/raw', (response) => response.send(BINARY), BINARY],
  ['a late send', '/raw', (response) => void setTimeout(() => response.json([1]), 5), '[1]'],
  [
    'sendFile',
    '/raw',
    (response) => response.sendFile(FILE, { dotfiles: 'allow' }),
    readFileSync(FILE),
  ],
  ['a pipeline', '/raw', (response) => pipeline(slowly('a', 'b'), response), 'ab'],
  [
    'writes with callbacks and encodings',
    '/raw',
    (response) => {
      response.writeHead(202, 'Taken', { 'Content-Type': 'text/plain' }).flushHeaders();
      response.write('61', 'hex', () => response.end(new Uint8Array([98])));
    },
    'ab',
  ],
  [
    'two answers, of which the first counts',
    '/run',
    (response) => response.json('first') && { second: 'a much longer answer' },
    '"first"',
  ],
];

@Controller()
class DecoratedController {
  @Post('moved')
  @Redirect('/usual', 303)
  @Header('X-Fixed', 'yes')
  moved() {
    return { url: `/orders/${randomBytes(4).toString('hex')}` };
  }

  @Sse('events')
  events() {
    return of({ data: 'tick' });
  }
}

describe.each(STORES)('answers, on the %s store', (store) => {
  const hosts = hostsOn(store);

  it.each(WAYS)('replays %s', async (_, path, answer, body) => {
    const host = await hosts.start();
    host.handler = (_, response) => answer(response);
    const first = await host.send({ path });
    expect(first.bytes.equals(Buffer.from(body))).toBe(true);
    expectReplayOf(first, await host.send({ path }));
    expect(host.runs).toBe(1);
  });

  it.each(WAYS)('keeps %s for a client that hung up', async (_, path, answer, body) => {
    const host = await hosts.start();
    const gate = new Gate();
    const hangUp = new AbortController();
    const closed = once(host.app.getHttpServer(), 'connection').then(([socket]) =>
      once(socket, 'close'),
    );
    host.handler = (_, response) => gate.pass().then(() => answer(response));
    const first = host.send({ path, signal: hangUp.signal }).catch(() => 'hung up');
    await gate.reached;
    hangUp.abort();
    await Promise.all([first, closed]);
    gate.open();
    const retry = await host.send({ path, headers: { prefer: 'wait=10' } });
    expect(retry.replayed).toBe('true');
    expect(retry.bytes.equals(Buffer.from(body))).toBe(true);
    expect(host.runs).toBe(1);
  });

  it('replays a redirect, and leaves server-sent events alone', async () => {
    const host = await hosts.start({ controllers: [DecoratedController] });
    const [first, replay] = [
      await host.send({ path: '/moved' }),
      await host.send({ path: '/moved' }),
    ];
    expectReplayOf(first, replay);
    expect(replay.status).toBe(303);
    expect(replay.headers).toMatchObject({ location: first.headers.location, 'x-fixed': 'yes' });
    expect((await host.send({ method: 'GET', path: '/events' })).text).toContain('data: tick');
  });

  it("replays the route's headers, but no credential and none of one exchange", async () => {
    let exchanges = 0;
    const host = await hosts.start({
      configure: (app) =>
        app.use((_: any, response: any, next: any) => {
          response.setHeader('X-Exchange', String(++exchanges));
          next();
        }),
    });
    const credentials = [
      'Set-Cookie',
      'Cookie',
      'Authorization',
      'Proxy-Authorization',
      'X-API-Key',
      'X-CSRF-Token',
    ];
    host.handler = (_, response) => {
      for (const name of [...credentials, 'X-Request-Id', 'RateLimit-Remaining'])
        response.setHeader(name, 'private');
      response.append('Link', '</a>').append('Link', '</b>');
      return {};
    };
    const [first, replay] = [await host.send(), await host.send()];
    expect(first.headers['set-cookie']).toEqual(['private']);
    expect(replay.rawHeaders).not.toContain('private');
    expect(replay.rawHeaders.filter((text) => text.startsWith('</'))).toEqual(['</a>', '</b>']);
    expect(replay.headers['x-exchange']).toBe('2');
    expect((await host.admin('/K')).text).not.toContain('private');
  });

  it('compresses for each client as that client asks', async () => {
    const host = await hosts.start({ configure: (app) => app.use(compression()) });
    const text = 'words '.repeat(1000);
    const gzip = { headers: { 'accept-encoding': 'gzip' } };
    host.handler = () => text;
    expect(gunzipSync((await host.send(gzip)).bytes).toString()).toBe(text);
    expect((await host.send()).text).toBe(text);
    expect(gunzipSync((await host.send(gzip)).bytes).toString()).toBe(text);
    expect(host.runs).toBe(1);
  });

  it("undoes the route's own compression for a client that cannot", async () => {
    const host = await hosts.start();
    host.handler = (_, response) => response.set('Content-Encoding', 'gzip').send(gzipSync('text'));
    const send = (accepts: string) =>
      host.send({ path: '/raw', headers: { 'accept-encoding': accepts } });
    expectReplayOf(await send('gzip'), await send('gzip'));
    const plain = await send('identity');
    expect([plain.text, plain.headers['content-encoding']]).toEqual(['text', undefined]);
  });

  it.each([
    ['at once', () => new StreamableFile(BINARY)],
    [
      'in small chunks',
      () =>
        Readable.from(
          Array.from({ length: 1000 }, (_, i) => BINARY.subarray(i * 100, i * 100 + 100)),
        ),
    ],
  ])('delivers an answer that is too large to keep, %s, and runs no repeat', async (_, answer) => {
    const host = await hosts.start({ options: { maxStoredBody: 1000 } });
    host.handler = answer;
    expect((await host.send()).bytes.equals(BINARY)).toBe(true);
    expectRefusal(await host.send(), 410, 'answer_not_kept', {
      error: 'the answer for this idempotency key was not kept',
      original_status: 201,
    });
    expect(host.runs).toBe(1);
  });

  it('lets a hand-made event stream flow', async () => {
    const host = await hosts.start();
    host.handler = (_, response) => void response.type('text/event-stream').write('data: 1\n\n');
    const [incoming] = await once(open(host.port, { path: '/raw' }).end(), 'response');
    expect(String((await once(incoming, 'data'))[0])).toBe('data: 1\n\n');
    incoming.destroy();
  });

  it('stores no half of a stream that breaks, and does not run its handler again', async () => {
    const host = await hosts.start();
    host.handler = () => new StreamableFile(Readable.from(failing()));
    await expect(host.send()).rejects.toThrow('socket hang up');
    expectRefusal(await host.send(), 410, 'answer_not_kept');
  });

  it('answers a whole 500 for a handler that throws half way, and frees the key', async () => {
    const host = await hosts.start();
    host.handler = (_, response) => {
      response.write('half');
      throw new Error('broken');
    };
    const failed = await host.send();
    expect([failed.status, failed.json.statusCode]).toEqual([500, 500]);
    await eventually(async () => expect((await host.admin('/stats')).json.total).toBe(0));
  });
});
