import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { Controller, Get, Injectable, Module, Post, Put } from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { tap } from 'rxjs';
import {
  describeIdempotency,
  IdempotencyHealthIndicator,
  IdempotencyKey,
  IdempotencyModule,
  Idempotent,
  SkipIdempotency,
  type LiveSettings,
} from '../../src/idempotency/index.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf } from './client.js';
import { hostsOn, type Host } from './host.js';

@Controller('orders')
@Idempotent({ required: true, ttl: '7d' })
class OrdersController {
  @Put()
  replace(@IdempotencyKey() key: string) {
    return { key };
  }

  @Get()
  list() {
    return [];
  }

  @Post('quote')
  @SkipIdempotency()
  quote(@IdempotencyKey() key?: string) {
    return { key };
  }
}

@Injectable()
class Passwords {
  admin = 'sesame';
}

@Injectable()
class PasswordGuard {
  constructor(private readonly passwords: Passwords) {}

  canActivate(context: any) {
    const request = context.switchToHttp().getRequest();
    if (request.headers.authorization === this.passwords.admin)
      request.user = { sub: 1, role: 'admin' };
    return request.user !== undefined;
  }
}

async function lifetimeHours(host: Host, key: string) {
  const { created_at, expires_at } = (await host.admin(`/${key}`)).json;
  return Math.round((Date.parse(expires_at) - Date.parse(created_at)) / 3_600_000);
}

describe('setting the module up', () => {
  const hosts = hostsOn('redis');
  afterEach(() => void delete process.env.REDIS_URL);

  it('works as a bare import, from the environment', async () => {
    process.env.REDIS_URL = hosts.redis.url;
    const host = await hosts.start({ module: IdempotencyModule });
    expectReplayOf(await host.send({ key: 'bare' }), await host.send({ key: 'bare' }));
    expect(await hosts.redis.command('KEYS', 'idem:*bare')).toHaveLength(1);
  });

  it("reads a host's ConfigService, and lets an option win over it", async () => {
    const load = [() => ({ IDEMPOTENCY_AUTO_METHODS: 'PUT', IDEMPOTENCY_DATA_TTL: '1h' })];
    const config = await ConfigModule.forRoot({ isGlobal: true, ignoreEnvFile: true, load });
    const module = IdempotencyModule.forRootAsync({
      useFactory: async () => ({ store: new MemoryStore(), dataTtl: '2h' }),
    });
    const host = await hosts.start({ module, imports: [config] });
    await host.send({ method: 'PUT' });
    expect(await lifetimeHours(host, 'K')).toBe(2);
  });

  it('reads a ConfigService that is not global, once its values have arrived', async () => {
    const load = [() => sleep(50, { IDEMPOTENCY_DATA_TTL: '3h' })];
    const config = await ConfigModule.forRoot({ ignoreEnvFile: true, load });
    const host = await hosts.start({ imports: [config] });
    await host.send();
    expect(await lifetimeHours(host, 'K')).toBe(3);
  });

  it('takes quietly what an outer interceptor does to the headers of a replay', async () => {
    const intercept = (context: any, next: any) => {
      const response = context.switchToHttp().getResponse();
      const edit = () => response.appendHeader('Link', '</a>').removeHeader('X-Powered-By');
      return next.handle().pipe(tap(edit));
    };
    const host = await hosts.start({
      providers: [{ provide: APP_INTERCEPTOR, useValue: { intercept } }],
    });
    const [first, replay] = [await host.send(), await host.send()];
    expectReplayOf(first, replay);
    expect(replay.headers.link).toBe('</a>');
    expect(host.logs.join()).not.toContain('Cannot');
  });

  it("marks each route of a controller for Swagger 11, which reads only a route's own marks", () => {
    const markOf = (route: object) => Reflect.getMetadata('swagger/apiExtension', route);
    expect(markOf(OrdersController.prototype.replace)).toEqual({ 'x-idempotency': 'required' });
    expect(markOf(OrdersController.prototype.quote)).toEqual({ 'x-idempotency': 'ignored' });
  });

  it('follows live settings, and keeps the last good value of a bad one', async () => {
    const live: LiveSettings = {};
    const host = await hosts.start({ options: { liveSettings: () => live } });
    const hours = [];
    for (const [key, dataTtl] of Object.entries({ a: '3h', b: '30', c: '' })) {
      live.dataTtl = dataTtl;
      await host.send({ key });
      hours.push(await lifetimeHours(host, key));
    }
    expect(hours).toEqual([3, 3, 24]);
    expect(host.logs.filter((line) => line.includes('IDEMPOTENCY_DATA_TTL'))).toHaveLength(1);
  });

  it.each([
    ...['0', '0s', '-1s', '30', 30, 'abc'].map((lockTtl) => [
      { lockTtl },
      /IDEMPOTENCY_LOCK_TTL .*such as 30s/,
    ]),
    [{ autoMethods: ['POST', 'GET'] }, /IDEMPOTENCY_AUTO_METHODS .*such as POST,PUT/],
    [{ encrypt: true }, /IDEMPOTENCY_ENCRYPT needs a secret/],
    [
      { secrets: 'hunter2', keyspace: '{x}' },
      /^IDEMPOTENCY_KEYSPACE .*\nIDEMPOTENCY_SECRETS (?!.*hunter2)/,
    ],
    [{ redisUrl: 'localhost' }, /REDIS_URL/],
    [{ ttl: '1h' }, /no option "ttl"/],
    [{ store: MemoryStore }, /store must be an instance/],
    [
      { receipts: { find() {} } },
      /receipts must be a ledger: .* extends SqlLedger or ReceiptLedger/,
    ],
    [{ adminGuards: [undefined] }, /adminGuards must be a list of guards/],
    [{ adminGuards: [PasswordGuard] }, /PasswordGuard can't be made/],
  ] as [any, RegExp][])('stops the boot on %j', async (options, message) => {
    await expect(hosts.start({ options })).rejects.toThrow(message);
  });

  it("keeps the error of a host's own store out of the health report", async () => {
    const store = new MemoryStore();
    store.ping = () => Promise.reject(new Error('no route to redis://:hunter2@cache'));
    const host = await hosts.start({ options: { store } });
    const { idempotency } = await host.app.get(IdempotencyHealthIndicator).check();
    expect(idempotency).toMatchObject({ ready: false, cause: 'the store does not answer' });
  });

  it('stops the boot when it is imported twice', async () => {
    @Module({ imports: [IdempotencyModule.forRoot({ store: new MemoryStore() })] })
    class FeatureModule {}
    const start = hosts.start({ imports: [FeatureModule], options: { store: new MemoryStore() } });
    await expect(start).rejects.toThrow('imported in more than one way');
  });

  it('follows the decorators', async () => {
    const host = await hosts.start({ controllers: [OrdersController] });
    const put = { method: 'PUT', path: '/orders' };
    expectRefusal(await host.send({ ...put, key: undefined }), 400, 'key_required', {
      error: 'idempotency key required',
    });
    const first = await host.send({ ...put, key: '"K"' });
    expect(first.json).toEqual({ key: 'K' });
    expectReplayOf(first, await host.send(put));
    expect(await lifetimeHours(host, 'K')).toBe(7 * 24);
    expect((await host.send({ method: 'GET', path: '/orders', key: undefined })).status).toBe(200);
    expect((await host.send({ path: '/orders/quote' })).json).toEqual({});
    expect(() => Idempotent({ ttl: '5' })(OrdersController)).toThrow('such as 24h');
  });

  it('describes keys on the operations that honour them', async () => {
    const host = await hosts.start({ controllers: [OrdersController] });
    const document = SwaggerModule.createDocument(host.app, new DocumentBuilder().build());
    const { paths } = describeIdempotency(describeIdempotency(document)) as any;
    expect(paths['/orders'].put.parameters).toMatchObject([
      { name: 'Idempotency-Key', required: true },
      { name: 'Prefer' },
    ]);
    expect(Object.keys(paths['/orders'].put.responses)).toEqual([
      '200',
      '400',
      '409',
      '410',
      '413',
      '422',
      '503',
    ]);
    expect(paths['/orders/quote'].post.parameters).toEqual([]);
    expect(paths['/orders'].get.parameters).toEqual([]);
  });

  it('moves, guards or drops the admin routes', async () => {
    const moved = await hosts.start({
      providers: [Passwords, PasswordGuard],
      options: { adminPath: 'ops/keys', adminGuards: [PasswordGuard] },
    });
    const stats = (authorization: string) =>
      moved.send({
        method: 'GET',
        path: '/ops/keys/stats',
        user: undefined,
        headers: { authorization },
      });
    expect([(await stats('sesame')).status, (await stats('guess')).status]).toEqual([200, 401]);
    expect((await moved.admin('/stats')).status).toBe(404);
    const none = await hosts.start({ options: { adminPath: false } });
    expect((await none.admin('/stats')).status).toBe(404);
    expect((await none.send({ method: 'GET', path: '/stats', roles: 'admin' })).status).toBe(404);
  });

  it('runs no keyed write of a user without an id', async () => {
    const host = await hosts.start({
      configure: (app) =>
        app.use((request: any, _: any, next: any) => ((request.user = { name: 'x' }), next())),
    });
    expect([(await host.send()).status, host.runs]).toEqual([500, 0]);
    expect(host.logs.join()).toMatch(/has no id.*caller\(request\).*scope.*guests/);
    expect((await host.send({ key: undefined })).status).toBe(201);
  });

  it.each([[[]], ['None']])('keys only decorated routes with autoMethods %j', async (none) => {
    const options = { autoMethods: none };
    const host = await hosts.start({ controllers: [OrdersController], options });
    const put = { method: 'PUT', path: '/orders' };
    expectReplayOf(await host.send(put), await host.send(put));
    for (const method of ['POST', 'GET']) {
      expect(await host.send({ method })).toMatchObject({ status: 201, replayed: undefined });
    }
  });

  it("exposes its headers to an origin that is allowed, beside the application's", async () => {
    const host = await hosts.start({
      configure: (app) => app.enableCors({ origin: [/shop/], exposedHeaders: ['retry-after'] }),
    });
    const exposed = async (origin: string, call = {}) =>
      (await host.send({ headers: { origin }, ...call })).headers['access-control-expose-headers'];
    for (const call of [{}, {}, { body: {} }]) {
      expect(await exposed('https://shop.test', call)).toBe(
        'retry-after, Idempotency-Replayed, Idempotency-Error, Idempotency-Key',
      );
    }
    expect(await exposed('https://other.test')).toBe('retry-after');
  });

  it("keeps stored answers out of ioredis's traces", async () => {
    const traced: string[] = [];
    const record = (command: any) => void traced.push(command.args.join(' '));
    subscribe('tracing:ioredis:command:start', record);
    const host = await hosts.start();
    const first = await host.send();
    unsubscribe('tracing:ioredis:command:start', record);
    expectReplayOf(first, await host.send());
    expect(traced.join()).toContain('[stored answer]');
    expect(traced.join()).not.toContain(first.json.id);
  });

  it('lets running work finish before a signal that nobody handles ends the process', async () => {
    const host = await hosts.start();
    const gate = new Gate();
    host.handler = () => gate.pass();
    const running = host.send();
    await gate.reached;
    const kill = jest.spyOn(process, 'kill').mockReturnValue(true);
    const listenerCount = jest.spyOn(process, 'listenerCount').mockReturnValue(0);
    try {
      process.listeners('SIGTERM')[0]!('SIGTERM');
      expectRefusal(await host.send({ key: 'new' }), 503, 'store_unavailable');
      expect(kill).not.toHaveBeenCalled();
      gate.open();
      expect((await running).status).toBe(201);
      await eventually(() => expect(kill).toHaveBeenCalledWith(process.pid, 'SIGTERM'));
    } finally {
      kill.mockRestore();
      listenerCount.mockRestore();
    }
  });

  it('runs nothing for a caller() that cannot say who it is', async () => {
    const host = await hosts.start({
      options: { caller: (async () => ({ tenantId: 't', userId: 'u' })) as any },
    });
    expect([(await host.send()).status, host.runs]).toEqual([500, 0]);
  });
});
