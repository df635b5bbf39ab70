import { afterEach, describe, expect, it } from '@jest/globals';
import { Controller, Post } from '@nestjs/common';
import { IdempotencyService, Idempotent } from '../../src/idempotency/index.js';
import { note, usePostgres } from '../pg/support.js';
import { queryPostgres } from '../support/postgres-server.js';
import { Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf, type Call } from './client.js';
import { Host } from './host.js';

const JOB = { operation: 'pay', key: 'K', steps: true };
const fail = () => Promise.reject(new Error('the provider is away'));

describe('steps', () => {
  const postgres = usePostgres();
  let tests = 0;
  afterEach(() => (tests++, Host.stopAll()));

  /** Replicas of one test share their ledger's tables, and each has a store of its own. */
  async function start(options = {}, name = '') {
    const ledger = postgres.ledger({}, { schema: `ledger_${tests}` });
    const write = async (text: string) => (await note(ledger.pool, text + name), text + name);
    const shop = {
      keys: [] as string[],
      begin: async () => {},
      charge: async (): Promise<unknown> => `charge${name}`,
    };

    @Controller('pay')
    class PayController {
      constructor(private readonly once: IdempotencyService) {}

      @Post()
      @Idempotent({ steps: true })
      async pay() {
        await shop.begin();
        const order = await this.once.step('reserve', () => write('order'));
        const charge = await this.once.call(
          'charge',
          (key) => (shop.keys.push(key), shop.charge()),
        );
        return { order, charge, confirmed: await this.once.step('confirm', () => write('paid')) };
      }
    }
    const host = await Host.start({
      options: { store: 'memory', receipts: ledger, ...options },
      controllers: [PayController],
    });
    const pay = (call: Call = {}) => host.send({ path: '/pay', ...call });
    return { host, ledger, shop, pay, write, once: host.app.get(IdempotencyService) };
  }

  it('go on after a 5xx where they stopped, with the same key for the call', async () => {
    const [first, second] = [await start(), await start({}, ' again')];
    first.shop.charge = fail;
    expect([(await first.pay()).status, await postgres.notes()]).toEqual([500, ['order']]);
    const answer = await second.pay();
    expect(answer.json).toEqual({
      order: 'order',
      charge: 'charge again',
      confirmed: 'paid again',
    });
    expect(second.shop.keys).toEqual(first.shop.keys);
    expectReplayOf(answer, await first.pay());
  });

  it('bind the key to its endpoint and parameters', async () => {
    const { host, shop, pay } = await start();
    shop.charge = fail;
    await pay();
    expectRefusal(await pay({ body: { other: 1 } }), 422, 'parameters_mismatch');
    expectRefusal(await host.send(), 422, 'endpoint_mismatch');
    expect(shop.keys).toHaveLength(1);
  });

  it("are not finished by a second holder's other parameters", async () => {
    const [first, second] = [await start(), await start({}, ' other')];
    const [begun, charging] = [new Gate(), new Gate()];
    second.shop.begin = () => begun.pass();
    first.shop.charge = () => charging.pass();
    const misuse = second.pay({ body: { other: 1 } });
    await begun.reached;
    const paying = first.pay();
    await charging.reached;
    begun.open();
    expectRefusal(await misuse, 422, 'parameters_mismatch');
    charging.open();
    expect([(await paying).status, await postgres.notes()]).toEqual([201, ['order', 'paid']]);
  });

  it('commit once when two holders run side by side', async () => {
    const [slow, quick, gate] = [await start(), await start({}, ' quick'), new Gate()];
    slow.shop.charge = () => gate.pass();
    const late = slow.pay();
    await gate.reached;
    const answer = await quick.pay();
    gate.open();
    expectReplayOf(answer, await late);
    expect(await postgres.notes()).toEqual(['order', 'paid quick']);
  });

  it('hold no transaction and no connection during a call', async () => {
    const [{ ledger, shop, pay }, gate] = [await start(), new Gate()];
    shop.charge = () => gate.pass();
    const paying = pay();
    await gate.reached;
    const open = await queryPostgres(
      postgres.url,
      "select 1 from pg_stat_activity where state = 'idle in transaction'",
    );
    expect([open, ledger.pool.totalCount - ledger.pool.idleCount]).toEqual([[], 0]);
    gate.open();
    await paying;
  });

  it('derive keys that never change, and differ by caller, key and name', async () => {
    const { host, once } = await start({ secrets: 's'.repeat(32) });
    host.handler = () => [once.keyFor('charge'), once.keyFor('refund')];
    const keys = [];
    for (const call of [{}, { user: 'bob' }, { tenant: 'other' }, { key: 'L' }]) {
      keys.push(...(await host.send(call)).json);
    }
    expect(keys[0]).toBe('bcdc1cd5f35b3640e1f88d1b4dc2c108e63d2cb7c56a0f50934b24c47eb84855');
    expect(new Set(keys).size).toBe(8);
    expect(() => once.keyFor('charge')).toThrow('needs a request or a run()');
  });

  it('simply run without a key, each time with another key for the call', async () => {
    const { host, shop, pay } = await start();
    for (const round of [1, 2]) {
      expect((await pay({ key: undefined })).json.confirmed).toBe('paid');
      expect(new Set(shop.keys).size).toBe(round);
      await queryPostgres(postgres.url, 'delete from notes');
    }
    expect(shop.keys[0]).toMatch(/^[0-9a-f]{64}$/);
    expect((await host.admin('/stats')).json.total).toBe(0);
  });

  it("show in their key's admin view, which can't be deleted until they have ended", async () => {
    const { host, shop, pay } = await start();
    shop.charge = fail;
    await pay();
    expect((await host.admin('/K')).json).toMatchObject({
      user_id: 'alice',
      completed: false,
      steps: [{ name: 'reserve', body: '"order"' }],
    });
    const remove = () => host.admin('/K?user_id=alice', { method: 'DELETE' });
    expect(await remove()).toMatchObject({ status: 409, text: expect.stringContaining('cancel') });
    shop.charge = async () => 'charge';
    expect([(await pay()).status, (await remove()).status]).toEqual([201, 204]);
    expect((await host.admin('/K')).status).toBe(404);
  });

  it('are sealed and withheld as their answer is, and expire with it', async () => {
    const { host, ledger, once } = await start({ secrets: 's'.repeat(32) });
    await once.run({ ...JOB, secret: true }, async () => {
      await once.step('issue', () => 'a token');
      await once.call('wait', () => new Promise((resolve) => setTimeout(resolve, 5)));
    });
    const receipts = await ledger.find({ tenantId: 'default', key: 'K' });
    expect(receipts.map(({ payload }) => payload.includes('a token'))).toEqual([
      false,
      false,
      false,
    ]);
    expect(new Set(receipts.map(({ expiresAt }) => Number(expiresAt))).size).toBe(1);
    expect((await host.admin('/K')).json.steps).toMatchObject([
      { name: 'issue', body: null, withheld: true },
      { name: 'wait', body: null, withheld: true },
    ]);
  });

  it.each([
    ['past the size limit', 'x'.repeat(100), /"reserve" is 102 bytes; the limit is 50/],
    ['that JSON cannot hold', new Map(), /"reserve" can't be kept as JSON/],
  ])('commit nothing for a value %s', async (_, value, message) => {
    const { once, write } = await start({ maxStoredBody: 50 });
    const work = () => once.step('reserve', () => write('order').then(() => value));
    await expect(once.run(JOB, work)).rejects.toThrow(message);
    expect(await postgres.notes()).toEqual([]);
  });

  it('take a name once, but a failed one may be tried again', async () => {
    const { once } = await start();
    const work = async () => {
      await once.call('charge', fail).catch(() => once.call('charge', () => 1));
      await once.step('charge', () => 2);
    };
    await expect(once.run(JOB, work)).rejects.toThrow('the step name "charge" twice');
  });

  it('and calls are refused inside a transaction', async () => {
    const { ledger, once } = await start();
    const call = () => once.call('charge', fail);
    const inStep = () => once.run(JOB, () => once.step('reserve', call));
    const inRun = () => once.run({ ...JOB, steps: false }, call);
    for (const attempt of [inStep, inRun, () => ledger.transaction(call)]) {
      await expect(attempt()).rejects.toThrow('would hold a transaction open');
    }
    const step = once.run(JOB, () => ledger.transaction(() => once.step('reserve', fail)));
    await expect(step).rejects.toThrow("can't be inside a transaction");
    const steps = ledger.transaction(() => once.run(JOB, fail));
    await expect(steps).rejects.toThrow("can't be used inside a transaction");
  });

  it('are a "try again" that names the database when that cannot record them', async () => {
    const { ledger, shop, pay } = await start();
    const table = `ledger_${tests}.receipts`;
    shop.charge = () => ledger.pool.query(`alter table ${table} rename to away`).then(() => 1);
    const refusal = await pay();
    expect([refusal.status, refusal.headers['retry-after']]).toEqual([503, '1']);
    expect(refusal.json.message).toContain('the database that keeps the receipts');
  });
});
