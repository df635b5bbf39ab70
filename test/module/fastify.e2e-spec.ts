import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { Controller, Module, Post, Req, Res } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import {
  IdempotencyModule,
  IdempotencyService,
  IdempotencyStore,
  type IdempotencyOptions,
} from '../../src/idempotency/index.js';
import { FakeLedger } from '../core/fake-ledger.js';
import { multipart } from './client.js';

// It serves only middleware, and Jest on Node 20 can't load it.
jest.unstable_mockModule('@fastify/middie', () => ({ default: undefined }));
const { FastifyAdapter } = await import('@nestjs/platform-fastify');

/** The cases that Express shares are in the package's tests. */
describe('what only Fastify has', () => {
  let app: NestFastifyApplication;
  let answer: (request: any, reply: any) => unknown;
  afterEach(() => app.close());

  async function start(
    hooks = {},
    server = {},
    options: IdempotencyOptions = {},
    canActivate = async () => true,
  ) {
    answer = (_, reply) => reply.send({ id: randomUUID() });
    @Controller()
    class AnyController {
      @Post()
      post(@Req() request: any, @Res() reply: any) {
        return answer(request, reply);
      }
    }
    const caller = () => ({ tenantId: 'default', userId: 'alice' });
    @Module({
      imports: [IdempotencyModule.forRoot({ store: 'memory', caller, ...options })],
      controllers: [AnyController],
    })
    class AppModule {}
    app = await NestFactory.create(AppModule, new FastifyAdapter({ ...server, skipMiddie: true }), {
      logger: false,
    });
    const fastify: any = app.getHttpAdapter().getInstance();
    fastify.addContentTypeParser('multipart/form-data', async () => undefined);
    for (const [name, hook] of Object.entries(hooks)) fastify.addHook(name, hook);
    await app.useGlobalGuards({ canActivate }).init();
    await fastify.ready();
  }

  const inject = (payload: any = { item: 'book' }, headers = {}) =>
    app.inject({
      method: 'POST',
      url: '/',
      payload,
      headers: { 'idempotency-key': 'K', ...headers },
    });

  it('replays and compares under inject(), a body that is still unread too', async () => {
    await start();
    answer = async (request, reply) => reply.send(`${randomUUID()} ${await text(request.raw)}`);
    const upload = (content: string) => {
      const { body, type } = multipart(randomUUID(), content);
      return inject(body, { 'content-type': type });
    };
    const first = await upload('a picture');
    expect(first.body).toContain('a picture');
    expect((await upload('a picture')).body).toBe(first.body);
    expect((await upload('another')).statusCode).toBe(422);
  });

  it('compares a large unread body, and integers past 2^53', async () => {
    await start();
    answer = async (request, reply) => reply.send(String((await text(request.raw)).length));
    const { body, type } = multipart('b', 'x'.repeat(300_000));
    const upload = (content: string) =>
      inject(Readable.from(content.match(/.{1,9999}/gs)!), {
        'content-type': type,
        'transfer-encoding': 'chunked',
      });
    expect((await upload(body as string)).body).toBe(String((body as string).length));
    expect((await upload((body as string).replace('xx\r', 'xy\r'))).statusCode).toBe(422);

    const json = { 'content-type': 'application/json', 'idempotency-key': 'integer' };
    await inject('[9007199254740992]', json);
    expect((await inject('[9007199254740993]', json)).statusCode).toBe(422);
  });

  it('exposes its headers to an origin that is allowed', async () => {
    await start({
      onRequest: async (_: any, reply: any) =>
        void reply
          .header('access-control-allow-origin', '*')
          .header('access-control-expose-headers', 'ETag'),
    });
    for (const item of ['book', 'book', 'pen']) {
      const { headers } = await inject({ item }, { origin: 'https://shop.test' });
      expect(headers['access-control-expose-headers']).toMatch(/^ETag, .*Retry-After$/);
    }
  });

  it("makes a hook's earlier headers afresh, and does not pass a replay through onSend", async () => {
    let requests = 0;
    await start({
      onRequest: async (_: any, reply: any) => void reply.header('x-nth', String(++requests)),
      onSend: async (_: any, __: any, payload: string) => `{"data":${payload}}`,
    });
    const [first, replay] = [await inject(), await inject()];
    expect(first.json().data.id).toHaveLength(36);
    expect([replay.body, replay.headers['x-nth']]).toEqual([first.body, '2']);
  });

  it('frees the key of a 503 that the route awaits', async () => {
    await start({ onSend: () => new Promise((resolve) => setTimeout(resolve, 5)) });
    answer = async (_, reply) => await reply.code(503).send('busy');
    expect((await inject()).statusCode).toBe(503);
    answer = (_, reply) => reply.send('done');
    expect((await inject()).body).toBe('done');
  });

  it("sends a refusal in place of an answer that did not commit, without the route's headers", async () => {
    const receipts = new FakeLedger();
    receipts.failing.set('insert', new Error('away'));
    await start({}, {}, { receipts });
    answer = (_, reply) => reply.header('location', '/1').send({ id: 1 });
    const { statusCode, headers, body } = await inject();
    expect([statusCode, headers.location, headers['idempotency-replayed']]).toEqual([
      503,
      undefined,
      undefined,
    ]);
    expect(JSON.parse(body).error).toBe('idempotency store unavailable');
  });

  it("makes a run in a guard the request's caller's", async () => {
    await start({}, {}, { receipts: new FakeLedger() }, async () => {
      await app.get(IdempotencyService).run({ operation: 'check', key: 1 }, () => 1);
      return true;
    });
    await inject();
    const [record] = await app.get(IdempotencyStore).find({ tenantId: 'default', key: '1' });
    expect(record!.userId).toContain('"alice"');
  });

  it('serves HTTP/2, whose bodies need no length', async () => {
    await start({}, { http2: true });
    answer = async (request, reply) =>
      reply.send(Readable.from([randomUUID(), await text(request.raw)]));
    await app.listen(0, '127.0.0.1');
    const session = connect(await app.getUrl());
    const upload = async (content: string, key = 'K') => {
      const { body, type } = multipart(randomUUID(), content);
      const headers = { ':method': 'POST', 'content-type': type, 'idempotency-key': key };
      const stream = session.request(headers).end(body);
      const [{ ':status': status }] = await once(stream, 'response');
      return [status, await text(stream)];
    };
    try {
      const first = await upload('a picture');
      expect(first).toEqual([201, expect.stringContaining('a picture')]);
      expect(await upload('a picture')).toEqual(first);
      expect((await upload('another'))[0]).toBe(422);
      const large = 'x'.repeat(500_000);
      expect(String((await upload(`${large}a`, 'large'))[1]).includes(`\n${large}a\r`)).toBe(true);
      expect((await upload(`${large}b`, 'large'))[0]).toBe(422);
    } finally {
      session.close();
    }
  });
});
