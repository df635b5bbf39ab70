import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Controller, Module, Post, type INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import * as current from '../../src/idempotency/index.js';
import { ApiClient } from '../support/api-client.js';
import { RedisServer } from '../support/redis-server.js';
import { fromRelease, RELEASE } from '../support/release-build.js';

const released = await import(fromRelease('dist/idempotency/index.js'));

const MULTIPART = '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nVALUE\r\n--b--\r\n';
const REQUESTS = [
  ['JSON', '', 'application/json', '{"b": [1.0, "é"], "a": "VALUE"}'],
  ['a form', '', 'application/x-www-form-urlencoded', 'b=2&a=VALUE'],
  ['text', '', 'text/plain', 'VALUE'],
  ['an upload', '', 'multipart/form-data; boundary=b', MULTIPART],
  ['a query', '?b=2&a=VALUE', 'application/json', ''],
];

@Controller()
class OrdersController {
  @Post('orders')
  create() {
    return { id: randomUUID() };
  }
}

// The server has secrets and raw bodies. Here are the ways in which other hosts differ from it.
describe.each([
  ['with no secret', {}, false],
  ['with sealed answers and raw bodies', { secrets: 's'.repeat(32), encrypt: true }, true],
])(`the modules of ${RELEASE} and of this build on one Redis, %s`, (_, options, rawBody) => {
  const apps: INestApplication[] = [];
  let redis: RedisServer;
  let clients: ApiClient[];

  async function start({ IdempotencyModule }: typeof current) {
    const caller = () => ({ tenantId: 'a tenant', userId: 'ada' });
    const all = { ...options, caller, redisUrl: redis.url, autoGenerate: true };

    @Module({ imports: [IdempotencyModule.forRoot(all)], controllers: [OrdersController] })
    class AppModule {}

    const app = await NestFactory.create(AppModule, {
      logger: false,
      abortOnError: false,
      rawBody,
    });
    apps.push(app);
    await app.listen(0, '127.0.0.1');
    const url = await app.getUrl();
    return new ApiClient({ adminUrl: url, apiUrl: url }, { prefer: 'wait=10' });
  }

  beforeAll(async () => {
    redis = await RedisServer.start();
    clients = [await start(released), await start(current)];
  });
  afterAll(async () => {
    await Promise.all(apps.map((app) => app.close()));
    await redis.stop();
  });

  it.each(REQUESTS)("replay and compare each other's keys: %s", async (_, query, type, body) => {
    const send = (client: ApiClient, value: string, key?: string) =>
      client.post(`/orders${query.replace('VALUE', value)}`, body.replace('VALUE', value), {
        key,
        headers: { 'content-type': type },
      });

    for (const [first, second] of [clients, clients.toReversed()]) {
      const [key, value] = [randomUUID(), randomUUID()];
      // Without a key, each derives one.
      for (const sent of [key, undefined]) {
        const { text } = await send(first!, value, sent);
        expect(await send(second!, value, sent)).toMatchObject({ status: 201, text });
      }
      expect((await send(second!, 'another', key)).status).toBe(422);
    }
  });
});
