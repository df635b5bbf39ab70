import { afterEach, describe, expect, it } from '@jest/globals';
import { Body, Controller, HttpException, Injectable, Post, Scope } from '@nestjs/common';
import {
  IdempotencyService,
  Idempotent,
  PermanentError,
  Workflow,
} from '../../src/idempotency/index.js';
import { WorkOperations } from '../../src/idempotency/workflows/unfinished-work.js';
import { note, usePostgres } from '../pg/support.js';
import { queryPostgres } from '../support/postgres-server.js';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf, type Call } from './client.js';
import { Host } from './host.js';

const HOUR = 3_600_000;
const away = () => Promise.reject(new Error('the provider is away'));
const declined = () => Promise.reject(new HttpException('declined', 402));

const postgres = usePostgres();
let tests = 0;
afterEach(() => (tests++, Host.stopAll()));

type Flow = (once: IdempotencyService, cart: any) => Promise<unknown>;

/** A replica of a shop. Those of one test share their tables, and each has a store of its own. */
async function start({ options = {}, retry = {}, flow = undefined as Flow | undefined } = {}) {
  const ledger = postgres.ledger({}, { schema: `workflows_${tests}` });
  const write = async (text: string) => (await note(ledger.pool, text), text);
  const shop = {
    calls: [] as unknown[][],
    keys: [] as string[],
    before: async () => {},
    charge: async (): Promise<unknown> => 'charge',
    confirm: (): Promise<unknown> => write('paid'),
    refund: async (): Promise<unknown> => undefined,
  };
  const checkout: Flow = async (once, cart) => {
    const order = await once.step('reserve', () => write('order'), {
      undo: (order) => (shop.calls.push(['release', order]), write('released')),
    });
    const charge = await once.call('charge', (key) => (shop.keys.push(key), shop.charge()), {
      undo: (charge, key) => (
        shop.calls.push(['refund', charge]),
        shop.keys.push(key),
        shop.refund()
      ),
    });
    await once.step('confirm', () => shop.confirm());
    return { order, charge, cart };
  };

  @Injectable()
  class Checkout {
    constructor(private readonly once: IdempotencyService) {}

    @Workflow('checkout', { retryDelayMs: () => HOUR, ...retry })
    pay(cart: any) {
      return (flow ?? checkout)(this.once, cart);
    }
  }

  @Controller()
  class PayController {
    constructor(
      private readonly checkout: Checkout,
      private readonly once: IdempotencyService,
    ) {}

    @Post('pay')
    async pay(@Body() cart: any) {
      await shop.before();
      return this.checkout.pay(cart);
    }

    @Post('steps')
    @Idempotent({ steps: true })
    steps(@Body() cart: any) {
      return (flow ?? checkout)(this.once, cart);
    }
  }
  const host = await Host.start({
    options: { store: 'memory', receipts: ledger, ...options },
    controllers: [PayController],
    providers: [Checkout],
  });
  const operations = host.app.get(WorkOperations);
  const list = (tenantId = 'default') => operations.list({ tenantId, limit: 50, offset: 0 });
  const act = async (action: 'resume' | 'cancel') =>
    operations[action]('default', (await list())[0]!.id);
  const pay = (call: Call = {}) => host.send({ path: '/pay', body: { item: 'book' }, ...call });
  const untilDone = () => eventually(async () => expect(await list()).toEqual([]));
  const states = () =>
    host.events.flatMap((event) => (event.type === 'workflow' ? event.state : []));
  return {
    host,
    ledger,
    shop,
    write,
    pay,
    list,
    act,
    untilDone,
    states,
    operations,
    checkout: host.app.get(Checkout),
  };
}

const rowsOf = (table: string) =>
  queryPostgres(postgres.url, `select * from workflows_${tests}.${table}`);

describe('a workflow', () => {
  it("runs under its caller's key, and leaves nothing that outlives the answer", async () => {
    const { pay, states } = await start();
    const answer = await pay();
    expect(answer.json).toEqual({ order: 'order', charge: 'charge', cart: { item: 'book' } });
    expectReplayOf(answer, await pay());
    expect([await postgres.notes(), await rowsOf('outbox'), states()]).toEqual([
      ['order', 'paid'],
      [],
      ['running', 'done'],
    ]);
    for (const { expires_at } of await rowsOf('receipts'))
      expect(+expires_at).toBeLessThan(Date.now() + 25 * HOUR);
  });

  it.each([
    ['its first step', async ({ write }) => void (await write('order')), ['order', 'paid']],
    ['its call', async ({ shop }) => void (shop.charge = away), ['order', 'paid']],
  ])('that fails in %s goes on with no retry, and no key', async (_, spoil, notes) => {
    const first = await start({ retry: { retryDelayMs: () => 0 } });
    await spoil(first);
    expect((await first.pay({ key: undefined })).status).toBe(500);
    await first.host.stop();
    if (first.shop.keys.length === 0) await queryPostgres(postgres.url, 'delete from notes');
    const second = await start();
    await second.untilDone();
    expect(await postgres.notes()).toEqual(notes);
    expect(new Set([...first.shop.keys, ...second.shop.keys]).size).toBe(1);
  });

  it('that waits is listed to its tenant alone, with sealed arguments, and a retry resumes it', async () => {
    const { pay, shop, list, operations, host } = await start({
      options: { secrets: 's'.repeat(32) },
    });
    shop.charge = away;
    await pay({ tenant: 'a' });
    const [work] = await list('a');
    expect(work).toMatchObject({
      ...{ name: 'checkout', key: 'K', userId: 'alice', state: 'waiting', attempts: 1 },
      ...{ error: 'the provider is away', steps: [{ name: 'reserve', state: 'done' }] },
    });
    expect([await list('b'), await operations.cancel('b', work!.id)]).toEqual([[], false]);
    const { payload } = JSON.parse((await rowsOf('outbox'))[0].body);
    expect(Buffer.from(payload.arguments, 'base64').includes('book')).toBe(false);

    expectRefusal(await pay({ tenant: 'a', body: { item: 'pen' } }), 422, 'parameters_mismatch');
    expect((await host.admin('/K', { tenant: 'a', method: 'DELETE' })).status).toBe(409);
    shop.charge = async () => 'charge';
    expect([(await pay({ tenant: 'a' })).status, await list('a')]).toEqual([201, []]);
  });

  it('answers 409 while it is being resumed, and its result afterwards', async () => {
    const [{ pay, shop, act, untilDone }, gate] = [await start(), new Gate()];
    shop.charge = away;
    await pay();
    shop.charge = () => gate.pass().then(() => 'resumed');
    await act('resume');
    await gate.reached;
    expectRefusal(await pay(), 409, 'in_progress');
    gate.open();
    await untilDone();
    await eventually(async () => expect((await pay()).json.charge).toBe('resumed'));
    expect(shop.keys).toHaveLength(2);
  });

  it('is undone by a 4xx, which needs no undo of the call that gave it', async () => {
    const { pay, shop, states } = await start();
    shop.charge = declined;
    const answer = await pay();
    expect([answer.status, shop.calls, states()]).toEqual([
      402,
      [['release', 'order']],
      ['running', 'undone'],
    ]);
    expectReplayOf(answer, await pay());
  });

  it('undoes a refused call whose earlier attempt may have had its effect', async () => {
    const { pay, shop } = await start();
    shop.charge = away;
    await pay();
    shop.charge = declined;
    expect([(await pay()).status, shop.calls]).toEqual([
      402,
      [
        ['refund', undefined],
        ['release', 'order'],
      ],
    ]);
  });

  it('undoes a refused call whose earlier try in the same attempt may have had its effect', async () => {
    const undone: unknown[] = [];
    const options = { undo: (charge: unknown) => void undone.push(charge) };
    const { pay } = await start({
      flow: (once) =>
        once.call('charge', away, options).catch(() => once.call('charge', declined, options)),
    });
    expect([(await pay()).status, undone]).toEqual([402, [undefined]]);
  });

  it('is undone in reverse order, each undo once, and gives its error to whoever asks later', async () => {
    const first = await start();
    first.shop.confirm = () => Promise.reject(new PermanentError('sold out'));
    first.shop.refund = away;
    expect((await first.pay()).status).toBe(500);
    expect(await first.list()).toMatchObject([{ state: 'waiting', isUndoing: true }]);
    await first.host.stop();

    const second = await start();
    await second.act('resume');
    await second.untilDone();
    expect(second.shop.calls).toEqual([
      ['refund', 'charge'],
      ['release', 'order'],
    ]);
    expect(second.shop.keys).toEqual([first.shop.keys[1]]);
    expect(new Set(first.shop.keys).size).toBe(2);
    expect(await postgres.notes()).toEqual(['order', 'released']);
    await eventually(async () =>
      expect(await second.pay()).toMatchObject({ status: 422, json: { message: 'sold out' } }),
    );
  });

  it('fails after its last attempt, outlives every TTL, and is undone by a cancel', async () => {
    const retry = { attempts: 2, retryDelayMs: () => 0 };
    const { pay, shop, list, act, untilDone, states } = await start({
      retry,
      options: { dataTtl: '1ms' },
    });
    shop.charge = away;
    await pay();
    await eventually(async () =>
      expect(await list()).toMatchObject([{ state: 'failed', attempts: 2 }]),
    );
    expect(await pay()).toMatchObject({ status: 500, text: expect.stringContaining('operator') });
    await act('cancel');
    await untilDone();
    expect([shop.calls, shop.keys.length]).toEqual([
      [
        ['refund', undefined],
        ['release', 'order'],
      ],
      3,
    ]);
    await eventually(() =>
      expect(states().join()).toBe('running,waiting,running,failed,waiting,running,undone'),
    );
  });

  it.each(['charge', 'confirm'] as const)(
    'that is cancelled during %s commits nothing more',
    async (step) => {
      const [{ pay, shop, act, untilDone }, gate] = [
        await start({ retry: { retryDelayMs: () => 0 } }),
        new Gate(),
      ];
      const original = shop[step];
      shop[step] = async () => [await original(), await gate.pass()][0];
      const paying = pay();
      await gate.reached;
      await act('cancel');
      gate.open();
      expectRefusal(await paying, 409, 'in_progress');
      await untilDone();
      expect(shop.calls).toEqual([
        ['refund', 'charge'],
        ['release', 'order'],
      ]);
      expect(await postgres.notes()).toEqual(['order', 'released']);
    },
  );

  it('commits nothing from a holder that was paused while another undid it', async () => {
    const [paused, other, gate] = [await start(), await start(), new Gate()];
    paused.shop.charge = () => gate.pass();
    other.shop.charge = declined;
    const late = paused.pay();
    await gate.reached;
    const answer = await other.pay();
    gate.open();
    expectReplayOf(answer, await late);
    expect([await postgres.notes(), await rowsOf('outbox')]).toEqual([['order', 'released'], []]);
  });

  it('stops at a renamed step, before anything new, and names both', async () => {
    const first = await start();
    first.shop.charge = away;
    await first.pay();
    await first.host.stop();
    const second = await start({
      flow: (once) => once.step('hold', () => second.write('second order')),
    });
    expect((await second.pay()).status).toBe(500);
    expect(await second.list()).toMatchObject([
      { state: 'failed', error: expect.stringMatching(/"hold".*"reserve"/) },
    ]);
    expect(await postgres.notes()).toEqual(['order']);
    await second.act('cancel');
    await second.untilDone();
    expect([await postgres.notes(), second.host.logs.join()]).toEqual([
      ['order'],
      expect.stringContaining('not wholly undone'),
    ]);
  });

  it('may follow a read but not a write, and keeps two calls apart', async () => {
    const { pay, shop, ledger, write, host, checkout } = await start({
      flow: async (once, cart) => once.call('id', (key) => [key, cart]),
    });
    shop.before = async () => void (await ledger.pool.query('select from notes'));
    expect((await pay()).status).toBe(201);
    shop.before = async () => void (await write('early'));
    expect([(await pay({ key: 'L' })).status, await postgres.notes()]).toEqual([500, []]);
    expect(host.logs.join()).toContain('has already written');
    host.handler = async () => [await checkout.pay(1), await checkout.pay(1)];
    const [one, two] = (await host.send({ key: 'M' })).json;
    expect(one[0]).not.toBe(two[0]);
  });

  it('passes on keys that depend on its keyspace and arguments', async () => {
    const keys = [];
    for (const [keyspace, item] of [
      ['a', 'book'],
      ['a', 'book'],
      ['b', 'book'],
      ['a', 'pen'],
    ]) {
      tests++;
      const { pay } = await start({
        options: { keyspace },
        flow: (once) => once.call('charge', (key) => [key]),
      });
      keys.push((await pay({ body: { item } })).json[0]);
    }
    expect([keys[0] === keys[1], new Set(keys).size]).toEqual([true, 3]);
  });

  it('keeps those keys when its keyspace is renamed before it has ended', async () => {
    const first = await start({ options: { keyspace: 'old' } });
    first.shop.charge = away;
    expect((await first.pay()).status).toBe(500);
    await queryPostgres(postgres.url, `delete from workflows_${tests}.application`);

    const second = await start({ options: { keyspace: 'new' } });
    expect((await second.pay()).status).toBe(201);
    expect(second.shop.keys).toEqual([first.shop.keys[0]]);
  });

  it.each([
    [new Map(), /arguments of "checkout" can't be kept as JSON/],
    ['x'.repeat(600_000), /the limit is 524288/],
  ])('runs nothing for arguments that it cannot keep: %#', async (cart, message) => {
    const { checkout } = await start();
    await expect(checkout.pay(cart)).rejects.toThrow(message);
    expect(await postgres.notes()).toEqual([]);
  });

  it('stops the boot for a second of its name, a request-scoped class, or no ledger', async () => {
    const provider = (scope: Scope) => {
      @Injectable({ scope })
      class Refunds {
        @Workflow('refund')
        async refund() {}
      }
      return Refunds;
    };
    const booting = Host.start({
      options: { store: 'memory' },
      providers: [provider(Scope.DEFAULT), provider(Scope.REQUEST)],
    });
    await expect(booting).rejects.toThrow(
      /needs a ledger[^]*has the name "refund" too[^]*request-scoped/,
    );
  });
});

describe('work with steps: true', () => {
  const path = '/steps';

  it.each(['K', undefined])('is undone by a 4xx, with the key %s', async (key) => {
    const { pay, shop, list } = await start();
    shop.confirm = declined;
    expect((await pay({ path, key })).status).toBe(402);
    expect([shop.calls, await list()]).toEqual([
      [
        ['refund', 'charge'],
        ['release', 'order'],
      ],
      [],
    ]);
  });

  it('is listed when it is half done, and after a cancel is undone by its retry', async () => {
    const { pay, shop, list, act } = await start();
    shop.charge = away;
    await pay({ path });
    expect(await list()).toMatchObject([
      { name: 'POST /steps', state: 'waiting', resumesByItself: false },
    ]);
    await act('cancel');
    shop.charge = async () => 'charge';
    expect(await pay({ path })).toMatchObject({
      status: 422,
      json: { message: 'This work was cancelled' },
    });
    expect([await postgres.notes(), await list()]).toEqual([['order', 'released'], []]);
  });

  it('never succeeds once its own catch has released the stock', async () => {
    const { pay, shop, write } = await start({
      async flow(once) {
        await once.step('reserve', () => write('order'));
        try {
          await once.call('charge', (key) => (shop.keys.push(key), shop.charge()));
        } catch (error) {
          await once.step('release', () => write('released'));
          throw error;
        }
        return once.step('confirm', () => write('paid'));
      },
    });
    shop.charge = away;
    await pay({ path });
    shop.charge = async () => 'charge';
    expect([(await pay({ path })).status, shop.keys.length]).toEqual([500, 1]);
    expect(await postgres.notes()).toEqual(['order', 'released']);
  });

  it('goes on past a failure that it had caught', async () => {
    const { pay, shop, write } = await start({
      async flow(once) {
        await once
          .call('notify', () => (shop.calls.push(['notify']), away()))
          .catch(() => undefined);
        await once.step('reserve', () => write('order'));
        return once.call('charge', () => shop.charge());
      },
    });
    shop.charge = away;
    await pay({ path });
    shop.charge = async () => 'charge';
    expect([(await pay({ path })).text, shop.calls]).toEqual(['charge', [['notify']]]);
  });

  it('resumes parallel branches after a 5xx', async () => {
    const otherDone = new Gate();
    const { pay, shop, write } = await start({
      flow: (once) =>
        Promise.all([
          once
            .step('a1', () => otherDone.pass().then(() => write('a1')))
            .then(() => once.call('a2', () => shop.charge())),
          once
            .step('b1', () => write('b1'))
            .then(() => once.step('b2', () => write('b2')))
            .finally(otherDone.open),
        ]),
    });
    shop.charge = away;
    expect((await pay({ path })).status).toBe(500);
    shop.charge = async () => 'a2';
    expect([(await pay({ path })).json, await postgres.notes()]).toEqual([
      ['a2', 'b2'],
      ['a1', 'b1', 'b2'],
    ]);
  });

  it('refuses an undo where nothing could run it', async () => {
    const once = (await start()).host.app.get(IdempotencyService);
    await expect(once.step('reserve', () => 1, { undo() {} })).rejects.toThrow('would never run');
  });
});
