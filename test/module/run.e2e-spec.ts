import { afterEach, describe, expect, it } from '@jest/globals';
import { Injectable, Module } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { IdempotencyModule, IdempotencyService } from '../../src/idempotency/index.js';
import { note, undone, usePostgres } from '../pg/support.js';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal } from './client.js';
import { Host, hostsOn, STORES } from './host.js';

@Injectable()
class Jobs {
  constructor(readonly once: IdempotencyService) {}
}

const JOB = { operation: 'invoice.create', key: 'K' };
const FAILURE = new Error('the work failed');
const fail = () => Promise.reject(FAILURE);
const codeOf = (call: Promise<unknown>) => call.catch((error) => error.code);

describe.each(STORES)('run, on the %s store', (store) => {
  const hosts = hostsOn(store);

  async function start(options = {}) {
    const host = await hosts.start({ providers: [Jobs], options });
    return { host, once: host.app.get(Jobs).once };
  }

  it.each([
    [{ at: new Date(0), gone: undefined }, { at: '1970-01-01T00:00:00.000Z' }],
    ...[undefined, null, 0, '', false].map((value) => [value, value]),
  ])('gives %p as %p, first and again', async (returned, value) => {
    const { once } = await start();
    expect(await once.run(JOB, () => returned)).toStrictEqual({ value, replayed: false });
    expect(await once.run(JOB, fail)).toStrictEqual({ value, replayed: true });
  });

  it('keeps apart operations, callers and requests that share a key', async () => {
    const { host, once } = await start();
    await host.send();
    const alice = { tenantId: 'default', userId: 'alice' };
    const others = [{}, { operation: 'mail' }, { caller: alice }];
    for (const other of others) {
      expect((await once.run({ ...JOB, ...other }, () => 1)).replayed).toBe(false);
    }
    expect((await once.run({ ...JOB, key: 7 }, () => 1)).replayed).toBe(false);
    expect((await once.run({ ...JOB, key: '7' }, fail)).replayed).toBe(true);
  });

  it("runs a scope's work once, whichever user of the tenant asks", async () => {
    const { once } = await start();
    const replayedFor = async (userId: string, tenantId = 'shop') =>
      (await once.run({ ...JOB, scope: 'orders', caller: { tenantId, userId } }, () => 1)).replayed;
    const replayed = [await replayedFor('ada'), await replayedFor('bob')];
    expect([...replayed, await replayedFor('bob', 'other')]).toEqual([false, true, false]);
  });

  it('compares its input by meaning, whatever its size', async () => {
    const { once } = await start();
    const text = 'x'.repeat(200_000);
    await once.run({ ...JOB, input: { text, at: new Date(0) } }, () => 1);
    const same = { at: new Date(0).toJSON(), text, gone: undefined };
    expect((await once.run({ ...JOB, input: same }, fail)).replayed).toBe(true);
    const other = { ...same, text: `${text}y` };
    expect(await codeOf(once.run({ ...JOB, input: other }, fail))).toBe('parameters_mismatch');
  });

  it("rethrows the work's very error, and frees the key", async () => {
    const { once } = await start();
    await expect(once.run(JOB, fail)).rejects.toBe(FAILURE);
    expect((await once.run(JOB, () => 1)).replayed).toBe(false);
  });

  it('refuses a repeat while the first runs, unless it waits', async () => {
    const [{ once }, gate] = [await start(), new Gate()];
    const first = once.run(JOB, () => gate.pass().then(() => 'first'));
    await gate.reached;
    const waiting = once.run({ ...JOB, wait: '20s' }, fail);
    expect(await codeOf(once.run(JOB, fail))).toBe('in_progress');
    gate.open();
    expect([(await first).value, await waiting]).toEqual([
      'first',
      { value: 'first', replayed: true },
    ]);
  });

  it('never repeats work whose result could not be kept', async () => {
    const { once } = await start({ maxStoredBody: 10 });
    await expect(once.run(JOB, () => ({ total: 1n }))).rejects.toThrow(
      `The result of "invoice.create" can't be kept as JSON: "total" is a bigint`,
    );
    expect(await codeOf(once.run(JOB, fail))).toBe('answer_not_kept');
    const large = { ...JOB, key: 'large' };
    expect((await once.run(large, () => 'x'.repeat(20))).value).toHaveLength(20);
    expect(await codeOf(once.run(large, fail))).toBe('answer_not_kept');
  });

  it.each([
    [{ key: '' }, /needs a key/],
    [{ key: undefined }, /needs a key/],
    [{ key: {} }, /key is not valid/],
    [{ key: 'k'.repeat(256) }, /too long/],
    [{ operation: '' }, /operation must be text/],
    [{ ttl: 60 }, /ttl must be a duration/],
    [{ wait: '5' }, /wait must be a duration/],
    [{ inptu: 1 }, /no option "inptu"/],
    [{ input: new Map() }, /The input of "invoice.create" can't be kept as JSON/],
    [{ caller: { userId: 'alice' } }, /both ids/],
    [{ steps: true }, /needs a receipt ledger/],
  ] as [any, RegExp][])('runs nothing with %p', async (options, message) => {
    const { once } = await start();
    await expect(once.run({ ...JOB, ...options }, fail)).rejects.toThrow(message);
  });

  it("is the caller's of the request around it, with a key or without", async () => {
    const { host, once } = await start();
    host.handler = (request) => once.run(JOB, () => request.user.id);
    const calls = [{ key: undefined }, { user: 'bob', key: undefined }, { key: 'outer' }];
    const answers = [];
    for (const call of calls) answers.push((await host.send(call)).json);
    expect(answers).toEqual([
      { value: 'alice', replayed: false },
      { value: 'bob', replayed: false },
      { value: 'alice', replayed: true },
    ]);
  });

  it("is the caller's in a guard too", async () => {
    const guard = (once: IdempotencyService) => ({
      async canActivate(context: any) {
        const request = context.switchToHttp().getRequest();
        request.seen = (await once.run(JOB, () => request.user.id)).value;
        return true;
      },
    });
    const providers = [{ provide: APP_GUARD, inject: [IdempotencyService], useFactory: guard }];
    const host = await hosts.start({ providers });
    host.handler = (request) => request.seen;
    expect([(await host.send()).text, (await host.send({ user: 'bob' })).text]).toEqual([
      'alice',
      'bob',
    ]);
  });

  it('does not make its "try again" the answer of the request around it', async () => {
    const [{ host, once }, gate] = [await start(), new Gate()];
    host.handler = () => once.run(JOB, () => gate.pass());
    const first = host.send({ key: undefined });
    await gate.reached;
    expectRefusal(await host.send({ key: undefined }), 409, 'in_progress');
    expect(await host.send()).toMatchObject({ status: 409, headers: { 'retry-after': '1' } });
    gate.open();
    await first;
    expect((await host.send()).json).toEqual({ replayed: true });
  });

  it('shows in the admin routes and in events, and can be cleared', async () => {
    const { host, once } = await start({ secrets: 's'.repeat(32) });
    const caller = { tenantId: 'default', userId: 'bob' };
    await once.run({ ...JOB, caller, ttl: '1h' }, () => ({ id: 1 }));
    await once.run({ ...JOB, key: 'hidden', secret: true }, () => 'token');
    const row = { key: 'K', method: 'RUN', path: 'invoice.create' };
    expect(host.events[0]).toEqual({ type: 'ran', status: 200, ...caller, ...row });
    const shown = (await host.admin('/K?user_id=bob')).json;
    expect(shown).toMatchObject({ ...row, user_id: 'bob', body: '{"id":1}' });
    expect(Date.parse(shown.expires_at) - Date.now()).toBeLessThanOrEqual(3_600_000);
    expect((await host.admin('/hidden')).json).toMatchObject({ user_id: '', withheld: true });
    await host.admin('/K?user_id=bob', { method: 'DELETE' });
    expect((await once.run({ ...JOB, caller }, () => 2)).value).toBe(2);
  });

  it('is waited for at shutdown', async () => {
    const [{ host, once }, gate] = [await start(), new Gate()];
    void once.run(JOB, () => gate.pass());
    await gate.reached;
    const order: string[] = [];
    const stopped = host.stop().then(() => order.push('stopped'));
    setTimeout(() => (order.push('opened'), gate.open()), 200);
    await stopped;
    expect(order).toEqual(['opened', 'stopped']);
  });
});

describe('run, where nothing injects the service', () => {
  const hosts = hostsOn('memory');

  it('works in an application with no server', async () => {
    @Module({ imports: [IdempotencyModule.forRoot({ store: 'memory' })] })
    class Script {}
    const app = await NestFactory.createApplicationContext(Script, { logger: false });
    await app.get(IdempotencyService).run(JOB, () => 1);
    expect(await app.get(IdempotencyService).run(JOB, fail)).toEqual({ value: 1, replayed: true });
    await app.close();
  });

  it("fails rather than guess the first request's caller, and knows the next one's", async () => {
    const host = await hosts.start();
    host.handler = () => host.app.get(IdempotencyService).run(JOB, () => 1);
    expect((await host.send({ key: undefined })).status).toBe(500);
    expect(host.logs.join('\n')).toContain('Inject it into a class');
    expect((await host.send({ key: undefined })).status).toBe(201);
    expect((await host.admin('/K')).json.user_id).toBe('alice');
  });
});

describe('run, inside other work on PostgreSQL', () => {
  const postgres = usePostgres();
  afterEach(() => Host.stopAll());
  let tests = 0;

  async function start() {
    const ledger = postgres.ledger({}, { schema: `ledger_${tests++}` });
    const host = await Host.start({ options: { store: 'memory', receipts: ledger } });
    const once = host.app.get(IdempotencyService);
    const write = async (text: string) => (await note(ledger.pool, text), text);
    const inner = (text = 'inner') => once.run({ ...JOB, key: 'inner' }, () => write(text));
    return { host, ledger, once, write, inner };
  }

  it('counts as done only once the outermost has committed', async () => {
    const [{ host, once, inner }, gate] = [await start(), new Gate()];
    const outer = once.run(JOB, () => inner().then(() => gate.pass()));
    await gate.reached;
    expect([await codeOf(inner()), await postgres.notes()]).toEqual(['in_progress', []]);
    gate.open();
    await outer;
    expect((await host.admin('/stats')).json).toMatchObject({ completed: 2, in_flight: 0 });
    expect([await inner('again'), await postgres.notes()]).toEqual([
      { value: 'inner', replayed: true },
      ['inner'],
    ]);
  });

  it('is never replayed once it has been rolled back, by whatever was around it', async () => {
    const { host, ledger, once, inner } = await start();
    const rollbacks = [
      () => once.run(JOB, () => inner().then(fail)).catch(() => undefined),
      () => undone(ledger, inner),
      () => once.run({ ...JOB, key: 'goes on' }, () => undone(ledger, inner)),
    ];
    for (const [index, rollBack] of rollbacks.entries()) {
      await rollBack();
      expect(await inner(`try ${index}`)).toEqual({ value: `try ${index}`, replayed: false });
      await host.admin('/inner', { method: 'DELETE' });
    }
    expect(await postgres.notes()).toEqual(['try 0', 'try 1', 'try 2']);
  });

  it("is undone with a request's 5xx", async () => {
    const { host, inner } = await start();
    host.handler = async (_, response) => (await inner(), void response.status(502));
    expect((await host.send({ path: '/run' })).status).toBe(502);
    expect([(await host.admin('/inner')).status, await postgres.notes()]).toEqual([404, []]);
  });

  it("joins a transaction of the host's own, and is saved after it", async () => {
    const { host, ledger, inner } = await start();
    await ledger.transaction(inner);
    await eventually(async () => expect((await host.admin('/stats')).json.completed).toBe(1));
  });

  it('undoes only its own writes when it fails', async () => {
    const { once, write } = await start();
    await once.run(JOB, async () => {
      await write('before');
      const failing = once.run({ ...JOB, key: 'inner' }, () => write('inner').then(fail));
      await expect(failing).rejects.toBe(FAILURE);
      await write('later');
    });
    expect(await postgres.notes()).toEqual(['before', 'later']);
  });

  it('runs a key once that the same work uses twice, and many keys side by side', async () => {
    const { once, write, inner } = await start();
    const { value } = await once.run(JOB, async () => {
      await Promise.all([...'abc'].map((key) => once.run({ ...JOB, key }, () => write(key))));
      return [await inner(), await inner('again')].map(({ replayed }) => replayed);
    });
    expect([value, await postgres.notes()]).toEqual([
      [false, true],
      ['a', 'b', 'c', 'inner'],
    ]);
  });

  it('rolls back work whose result JSON cannot hold', async () => {
    const { once, write } = await start();
    await expect(once.run(JOB, () => write('lost').then(() => NaN))).rejects.toThrow('it is NaN');
    await once.run(JOB, () => write('kept'));
    expect(await postgres.notes()).toEqual(['kept']);
  });

  it('commits by itself after the work around it has, and is refused after its rollback', async () => {
    const [{ once, inner }, gate] = [await start(), new Gate()];
    const late: Promise<unknown>[] = [];
    const leave = (text: string) =>
      void late.push(gate.pass().then(() => once.run({ ...JOB, key: text }, () => inner(text))));
    await once.run(JOB, () => leave('after a commit'));
    await once
      .run({ ...JOB, key: 'fails' }, () => (leave('after a rollback'), fail()))
      .catch(() => undefined);
    gate.open();
    expect(await Promise.allSettled(late)).toMatchObject([
      { status: 'fulfilled' },
      { reason: { message: expect.stringContaining('rolled back') } },
    ]);
    expect(await postgres.notes()).toEqual(['after a commit']);
  });
});
