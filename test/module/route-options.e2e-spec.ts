import { randomUUID } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import {
  All,
  Controller,
  Get,
  HttpException,
  Injectable,
  Post,
  Req,
  SetMetadata,
} from '@nestjs/common';
import {
  IdempotencyService,
  Idempotent,
  type IdempotentOptions,
} from '../../src/idempotency/index.js';
import { FakeLedger } from '../core/fake-ledger.js';
import { expectRefusal, expectReplayOf, multipart, type Call } from './client.js';
import { hostsOn, STORES, type HostSetup } from './host.js';

describe.each(STORES)('the options of a route, on the %s store', (store) => {
  const hosts = hostsOn(store);

  async function start(options: IdempotentOptions, setup: HostSetup = {}) {
    @Controller('hook')
    class HooksController {
      @All()
      @Idempotent(options)
      receive(@Req() request: any) {
        host.runs++;
        return host.handler(request, undefined);
      }
    }
    const host = await hosts.start({ controllers: [HooksController], ...setup });
    return { host, send: (call: Call = {}) => host.send({ path: '/hook', ...call }) };
  }

  const failing = (status: number) => () => Promise.reject(new HttpException('no', status));

  describe('key', () => {
    const options = { key: (request: any) => request.body.id };

    it('takes the place of the header, and a number is its text', async () => {
      const { host, send } = await start({ ...options, compare: false });
      const first = await send({ key: 'a', body: { id: 7 } });
      expectReplayOf(first, await send({ key: undefined, body: { id: '7' } }));
      expect((await send({ key: 'a', body: {} })).replayed).toBeUndefined();
      expect(host.runs).toBe(2);
    });

    it('is released by a 4xx that is not in commitOn, unless it is a default', async () => {
      const { host, send } = await start({ ...options, commitOn: [402] }, { options });
      const call = { body: { id: 1 } };
      host.handler = failing(404);
      const plain = { body: { id: 2 } };
      expectReplayOf(await host.send(plain), await host.send(plain));
      expect((await send(call)).status).toBe(404);
      host.handler = failing(402);
      expectReplayOf(await send(call), await send(call));
    });

    it('can be a default for all routes, and leaves reads alone', async () => {
      const host = await hosts.start({ options });
      expectReplayOf(await host.send({ body: { id: 1 } }), await host.send({ body: { id: 1 } }));
      expect((await host.send({ method: 'GET' })).status).toBe(201);
    });

    it.each([
      ['{}', 'key_invalid'],
      ['true', 'key_invalid'],
      ['9007199254740993', 'key_invalid'],
      ['"a\\u0000"', 'key_invalid'],
      ['"\\ud800"', 'key_invalid'],
      [`"${'k'.repeat(256)}"`, 'key_too_long'],
      ['null', 'key_required'],
    ])('refuses the value %.20s', async (id, code) => {
      const { host, send } = await start({ ...options, required: true });
      expectRefusal(await send({ body: `{"id":${id}}` }), 400, code);
      expect(host.runs).toBe(0);
    });
  });

  describe('scope', () => {
    it('is shared by all callers of a tenant, and by no user of its name', async () => {
      const { host, send } = await start({ scope: 'stripe' });
      const first = await send({ user: undefined });
      expectReplayOf(first, await send({ user: 'bob' }));
      expect((await send({ tenant: 'other' })).replayed).toBe('false');
      expect((await host.send({ user: 'stripe' })).replayed).toBe('false');
      expect((await host.admin('')).json.data).toMatchObject([
        { key: 'K', user_id: 'stripe' },
        { key: 'K', user_id: '', scope: 'stripe' },
      ]);
    });

    it('owns a run inside it, whether or not the request has a key', async () => {
      const { host, send } = await start(
        { scope: 'stripe' },
        { options: { receipts: new FakeLedger() } },
      );
      host.handler = () =>
        host.app.get(IdempotencyService).run({ operation: 'o', key: 1 }, () => 1);
      await send();
      expect((await send({ key: undefined })).json.replayed).toBe(true);
    });

    it('can come from the request', async () => {
      const { send } = await start({ scope: (request) => request.headers['x-cart'] });
      const of = (cart: string) => send({ user: undefined, headers: { 'x-cart': cart } });
      expectReplayOf(await of('a'), await of('a'));
      expect((await of('b')).replayed).toBe('false');
    });
  });

  describe('guests', () => {
    it("need a key of 22 characters, which is not a user's", async () => {
      const { send } = await start({ guests: true });
      const guest = { user: undefined, key: 'g'.repeat(22) };
      expectRefusal(await send({ ...guest, key: 'g'.repeat(21) }), 400, 'key_invalid');
      expectReplayOf(await send(guest), await send(guest));
      expect((await send({ key: guest.key })).replayed).toBe('false');
      expect((await send({ key: 'short' })).replayed).toBe('false');
    });

    it('get no generated key, which would be the same for all of them', async () => {
      const { send } = await start({ guests: true }, { options: { autoGenerate: true } });
      expect((await send({ user: undefined, key: undefined })).replayed).toBeUndefined();
    });

    it.each([
      [{ required: true }, 500],
      [{}, 200],
    ])('are not run unprotected on a route with %j', async (options, statusWithoutKey) => {
      const { host, send } = await start(options);
      expect([(await send({ user: undefined })).status, host.runs]).toEqual([500, 0]);
      expect(host.logs.join()).toMatch(/HooksController\.receive .*caller.* scope, or guests/);
      expect((await send({ user: undefined, key: undefined })).status).toBe(statusWithoutKey);
    });
  });

  describe('compare', () => {
    const large = (letter: string) => letter.repeat(100_000);

    it.each([
      ['batches', (letter: string): Call => ({ body: { items: large(letter) } })],
      ['uploads', (letter: string) => multipart(randomUUID(), large(letter))],
    ])("'whole' tells two %s of 100 KB apart", async (_, callWith) => {
      for (const rawBody of [true, false]) {
        const { send } = await start({ compare: 'whole' }, { rawBody });
        const key = String(rawBody);
        const first = await send({ key, ...callWith('a') });
        expectRefusal(await send({ key, ...callWith('b') }), 422, 'parameters_mismatch');
        expectReplayOf(first, await send({ key, ...callWith('a') }));
      }
    });

    it("'whole' replays a key that was stored without it", async () => {
      const call = { body: { items: large('a') } };
      const first = await (await start({}, { options: { maxComparedBody: 65_536 } })).send(call);
      expectReplayOf(first, await (await start({ compare: 'whole' })).send(call));
    });

    it('false compares the endpoint alone', async () => {
      const { host, send } = await start({ compare: false });
      expectReplayOf(await send(), await send({ path: '/hook?try=2', body: { other: 1 } }));
      expectRefusal(await host.send(), 422, 'endpoint_mismatch');
    });

    it('compares by meaning what a function picks', async () => {
      const { send } = await start({ compare: ({ body }) => body.data });
      const first = await send({ body: { data: { a: 1, b: 2 }, deliveries: 1 } });
      expectReplayOf(first, await send({ body: { data: { b: 2, a: 1 }, deliveries: 2 } }));
      expectRefusal(await send({ body: { data: { a: 2 } } }), 422, 'parameters_mismatch');
    });
  });

  it.each([
    ['key', () => Promise.reject(new Error('late')), /key\(\) must return its value/],
    ['key', () => JSON.parse('{'), /JSON/],
    ['scope', () => undefined, /HooksController\.receive: its scope must be text/],
    ['scope', () => JSON.parse('{'), /JSON/],
    ['compare', () => undefined, /compare\(\) returned undefined/],
    ['compare', () => new Set([1]), /can't be kept as JSON/],
    ['compare', () => JSON.parse('{'), /JSON/],
  ])('runs nothing and holds no key when %s is %p', async (option, selector, message) => {
    const { host, send } = await start({ [option]: selector });
    expect([(await send()).status, host.runs]).toEqual([500, 0]);
    expect((await host.admin('/stats')).json.total).toBe(0);
    expect(host.logs.join('\n')).toMatch(message);
  });

  it('runs again after a status in retryOn, of the route or of the module', async () => {
    const { host, send } = await start({ retryOn: [429] }, { options: { retryOn: [408] } });
    const answers = [];
    for (const status of [429, 408, 400]) {
      host.handler = failing(status);
      answers.push([(await send()).status, (await host.send({ key: 'plain' })).status]);
      if (status === 429) await host.admin('/plain', { method: 'DELETE' });
    }
    expect(answers).toEqual([
      [429, 429],
      [408, 408],
      [408, 400],
    ]);
  });

  it('keeps the writes of a status in commitOn, and of no other', async () => {
    const receipts = new FakeLedger();
    const { host, send } = await start({ commitOn: [402] }, { options: { receipts } });
    for (const status of [402, 403]) {
      host.handler = () => (receipts.write(`row of ${status}`), failing(status)());
      expectReplayOf(await send({ key: `${status}` }), await send({ key: `${status}` }));
    }
    expect(receipts.rows).toEqual(['row of 402']);
  });

  it.each([
    [{ retryOn: [503] }, /retryOn must be a list of statuses from 400 to 499/],
    [{ retryOn: [402], commitOn: [402] }, /402 in both/],
    [{ commitOn: [429] }, /with the module's defaults, has 429 in both/],
    [{ key: 'x-event-id' }, /key must be a function/],
    [{ compare: true }, /compare must be false, 'whole' or a function, not true/],
    [{ scope: '' }, /scope must be/],
    [{ ttl: 5 }, /ttl must be a duration/],
    [{ requried: true }, /no option "requried"/],
    [{ steps: true }, /steps needs a ledger/],
  ] as [any, RegExp][])('stops the boot on %j, and names the route', async (options, message) => {
    const error = await start(options, { options: { retryOn: [429] } }).catch((error) => error);
    expect(error.message).toMatch(message);
    expect(error.message).toContain('HooksController.receive');
  });
});

describe('a decorator that can have no effect', () => {
  const hosts = hostsOn('memory');

  it('is not one that another decorator has wrapped', async () => {
    const Wrapped: MethodDecorator = (_, __, descriptor: any) => {
      const method = descriptor.value;
      descriptor.value = (...args: unknown[]) => method(...args);
    };
    @Controller('orders')
    class Orders {
      @Post()
      @Wrapped
      @Idempotent({ required: true })
      create() {}
    }
    const host = await hosts.start({ controllers: [Orders] });
    expectRefusal(await host.send({ path: '/orders', key: undefined }), 400, 'key_required');
    await host.send({ path: '/orders', user: undefined });
    expect(host.logs.join('\n')).toContain('Orders.create did not run');
  });

  it("stops the boot if it would take another event handler's keys for its own", async () => {
    const consumer = () => {
      @Controller()
      class Consumer {
        @SetMetadata('microservices:pattern', ['order.paid'])
        @SetMetadata('microservices:handler_type', 2)
        @Idempotent({ key: ({ id }) => id })
        handle() {}
      }
      return Consumer;
    };
    await expect(hosts.start({ controllers: [consumer(), consumer()] })).rejects.toThrow(
      /Consumer\.handle for the event "order\.paid" is in two classes/,
    );
  });

  it('stops the boot, and no other does', async () => {
    @Injectable()
    class Invoices {
      @Idempotent()
      create() {}
    }
    @Injectable()
    @Idempotent()
    class Worker {
      process() {}
    }
    @Controller('orders')
    @Idempotent()
    class Orders {
      @Get()
      @Idempotent()
      list() {}
      @Get('first')
      first() {}
      @Post()
      create() {}
    }
    const start = hosts.start({ providers: [Invoices, Worker], controllers: [Orders] });
    expect(await start.catch((error) => error.message.split('\n'))).toEqual([
      expect.stringMatching(/Invoices\.create .*IdempotencyService\.run/),
      expect.stringMatching(/on Worker .*IdempotencyService\.run/),
      expect.stringMatching(/Orders\.list .*a read/),
    ]);
  });
});
