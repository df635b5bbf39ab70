import { describe, expect, it } from '@jest/globals';
import { BadRequestException, ForbiddenException } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf } from './client.js';
import { hostsOn, STORES } from './host.js';

const utf8 = (text: string) => Buffer.from(text).toString('latin1');

describe.each(STORES)('the decision, on the %s store', (store) => {
  const hosts = hostsOn(store);

  it('runs a new key, and replays it', async () => {
    const host = await hosts.start();
    const first = await host.send();
    expect(first.status).toBe(201);
    expectReplayOf(first, await host.send());
    expect(host.runs).toBe(1);
    expect(host.events.map(({ type }) => type)).toEqual(['ran', 'replayed']);
    expect(host.logs.filter((line) => /error/i.test(line))).toEqual([]);
  });

  it('refuses a key of more than 255 characters, however many bytes they are', async () => {
    const host = await hosts.start();
    expectRefusal(await host.send({ key: 'k'.repeat(256) }), 400, 'key_too_long', {
      error: 'idempotency key too long (max 255 chars)',
    });
    expect(host.runs).toBe(0);
    expect((await host.send({ key: utf8('😀'.repeat(255)) })).status).toBe(201);
  });

  it.each([[['a', 'b']], ['a\tb'], [utf8('a\u0085b')]])('refuses the key %j', async (key) => {
    const host = await hosts.start();
    expectRefusal(await host.send({ key }), 400, 'key_invalid', {
      error: 'idempotency key is not valid',
    });
    expect(host.runs).toBe(0);
  });

  it('takes a quoted or repeated key for the same key, and another case for another', async () => {
    const host = await hosts.start();
    const first = await host.send({ key: 'a,b' });
    expectReplayOf(first, await host.send({ key: '"a,b"' }));
    expectReplayOf(first, await host.send({ key: ['a,b', '"a,b"'] }));
    expect((await host.send({ key: 'A,b' })).replayed).toBe('false');
  });

  it('refuses another endpoint, also for a read, and names the first', async () => {
    const host = await hosts.start({ options: { autoMethods: 'post, Put' } });
    const first = await host.send({ path: '/run/a?x=1' });
    for (const call of [
      { path: '/run/b' },
      { method: 'PUT' },
      { method: 'GET' },
      { method: 'OPTIONS' },
    ]) {
      expectRefusal(await host.send({ path: '/run/a?x=1', ...call }), 422, 'endpoint_mismatch', {
        error: 'idempotency key already used for a different endpoint',
        original_method: 'POST',
        original_path: '/run/a',
      });
    }
    expectRefusal(await host.send({ method: 'HEAD' }), 422, 'endpoint_mismatch');
    expectReplayOf(first, await host.send({ path: '/run/a?x=1' }));
    expect(host.runs).toBe(1);
  });

  it('refuses other parameters, and leaves the key as it was', async () => {
    const host = await hosts.start();
    const first = await host.send();
    for (const call of [{ body: { item: 'pen' } }, { path: '/run?gift=1' }, { body: undefined }]) {
      expectRefusal(await host.send(call), 422, 'parameters_mismatch', {
        error: 'idempotency key reused with different request parameters',
      });
    }
    expectReplayOf(first, await host.send());
    expect((await host.admin('/K')).json.replay_count).toBe(1);
  });

  it('refuses a repeat while the first runs, and a misuse before that', async () => {
    const host = await hosts.start();
    const gate = new Gate();
    host.handler = () => gate.pass().then(() => 'done');
    const first = host.send({ path: '/run/a' });
    await gate.reached;
    expectRefusal(await host.send({ path: '/run/a' }), 409, 'in_progress', {
      error: 'conflict',
      message: 'a request with this idempotency key is already in progress',
    });
    expect((await host.send({ path: '/run/b' })).json.original_path).toBe('/run/a');
    expectRefusal(await host.send({ path: '/run/a', body: {} }), 422, 'parameters_mismatch');
    gate.open();
    expectReplayOf(await first, await host.send({ path: '/run/a' }));
  });

  it('runs once for 200 twins over two instances', async () => {
    const [a, b] = [await hosts.start(), await hosts.start()];
    const replies = await Promise.all(
      Array.from({ length: 200 }, (_, i) => (i % 2 ? a : b).send()),
    );
    expect(a.runs + b.runs).toBe(1);
    const answered = replies.filter(({ error }) => error !== 'in_progress');
    expect(new Set(answered.map(({ status, text }) => `${status} ${text}`)).size).toBe(1);
    expect(answered[0].status).toBe(201);
  });

  it('lets one of two endpoints win a race, and tells the other which', async () => {
    const host = await hosts.start();
    const [a, b] = await Promise.all([
      host.send({ path: '/run/a' }),
      host.send({ path: '/run/b' }),
    ]);
    expect([a.status, b.status].sort()).toEqual([201, 422]);
    const [loser, winnersPath] = a.status === 422 ? [a, '/run/b'] : [b, '/run/a'];
    expect(loser.json.original_path).toBe(winnersPath);
  });

  it('stores a 4xx of the route, and frees the key after a 5xx', async () => {
    const host = await hosts.start();
    host.handler = () => {
      throw host.runs === 1 ? new Error('broken') : new BadRequestException('no such item');
    };
    expect((await host.send()).status).toBe(500);
    const first = await host.send();
    expect(first.status).toBe(400);
    expectReplayOf(first, await host.send());
    expect(host.runs).toBe(2);
  });

  it('stores nothing that a guard or the body parser refuses', async () => {
    const canActivate = (context: any) => {
      if (context.getArgByIndex(0).headers['x-deny']) throw new ForbiddenException();
      return true;
    };
    const host = await hosts.start({
      providers: [{ provide: APP_GUARD, useValue: { canActivate } }],
    });
    expect((await host.send({ headers: { 'x-deny': '1' } })).status).toBe(403);
    expect((await host.send({ body: '{"item":' })).status).toBe(400);
    expect((await host.send()).replayed).toBe('false');
    expect((await host.send({ headers: { 'x-deny': '1' } })).status).toBe(403);
  });

  it('keeps a key private to its user and tenant', async () => {
    const host = await hosts.start();
    const callers = [
      {},
      { user: 'bob' },
      { tenant: 'a', user: 'b:c' },
      { tenant: 'a:b', user: 'c' },
      { tenant: 'other' },
    ];
    const firsts = await Promise.all(callers.map((caller) => host.send(caller)));
    expect(new Set(firsts.map(({ text }) => text)).size).toBe(callers.length);
    for (const [i, caller] of callers.entries()) expectReplayOf(firsts[i], await host.send(caller));
  });

  it.each([
    ['no key', { key: undefined }],
    ['an empty key', { key: '' }],
    ['an empty quoted key', { key: '""' }],
    ['no caller', { user: undefined, key: 'k'.repeat(300) }],
    ['a method that is not listed', { method: 'PUT' }],
    ['a read with an unused key', { method: 'GET' }],
  ])('stands aside for %s', async (_, call) => {
    const host = await hosts.start();
    await host.send(call);
    const { headers } = await host.send(call);
    expect(host.runs).toBe(2);
    expect(Object.keys(headers).filter((name) => name.startsWith('idempotency'))).toEqual([]);
    expect((await host.admin('/stats')).json.total).toBe(0);
  });

  it('runs a key again once its answer has expired', async () => {
    const host = await hosts.start({ options: { dataTtl: '100ms' } });
    await host.send();
    await eventually(async () => expect((await host.send()).replayed).toBe('false'));
    expect(host.runs).toBe(2);
  });

  describe('with generated keys', () => {
    const options = { autoGenerate: true };

    it('derives a key from the request, and names it', async () => {
      const host = await hosts.start({ options });
      const first = await host.send({ key: undefined });
      const key = first.headers['idempotency-key'] as string;
      expectReplayOf(first, await host.send({ key: undefined }));
      expectReplayOf(first, await host.send({ key }));
      for (const other of [{ body: {} }, { user: 'bob' }, { path: '/run?a' }, { key: 'sent' }]) {
        expect((await host.send({ key: undefined, ...other })).replayed).toBe('false');
      }
    });

    it('derives another key for another If-Match, which a sent key ignores', async () => {
      const host = await hosts.start({ options });
      const sendIf = (tag: string, key?: string) =>
        host.send({ key, headers: { 'if-match': tag } });
      await host.send({ key: undefined });
      for (const tag of ['"1"', '"2"']) expectReplayOf(await sendIf(tag), await sendIf(tag));
      expectReplayOf(await sendIf('"1"', 'sent'), await sendIf('"2"', 'sent'));
    });

    it.each(['if-none-match', 'if-unmodified-since'])('derives another for %s', async (name) => {
      const host = await hosts.start({ options });
      const send = () => host.send({ key: undefined, headers: { [name]: '*' } });
      await host.send({ key: undefined });
      expectReplayOf(await send(), await send());
    });

    it('refuses a body that is too large to derive one from, unless a key is sent', async () => {
      const host = await hosts.start({ options });
      const body = { text: 'x'.repeat(70_000) };
      expectRefusal(await host.send({ key: undefined, body }), 413, 'body_too_large', {
        error: 'request body too large to generate an idempotency key',
      });
      expect((await host.send({ body })).status).toBe(201);
    });
  });
});

describe('a memory store that is full of running keys', () => {
  const hosts = hostsOn('memory');

  it('refuses a new key until there is room', async () => {
    const host = await hosts.start({ options: { store: new MemoryStore({ maxKeys: 1 }) } });
    const gate = new Gate();
    host.handler = () => gate.pass();
    const first = host.send();
    await gate.reached;
    expectRefusal(await host.send({ key: 'other' }), 503, 'store_unavailable', {
      error: 'idempotency store unavailable',
    });
    gate.open();
    await first;
    expect((await host.send({ key: 'other' })).status).toBe(201);
  });
});
