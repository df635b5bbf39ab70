import { afterEach, describe, expect, it } from '@jest/globals';
import { Controller, Injectable, Post } from '@nestjs/common';
import { IdempotencyService, Idempotent, Outbox } from '../../src/idempotency/index.js';
import { OutboxHandler, PermanentError, Workflow } from '../../src/idempotency/index.js';
import { note, usePostgres } from '../pg/support.js';
import { queryPostgres } from '../support/postgres-server.js';
import { eventually, Gate } from '../support/waiting.js';
import type { Call } from './client.js';
import { Host, NO_TENANT } from './host.js';

const POST = { method: 'POST' };
const DELETE = { method: 'DELETE' };
const UNKNOWN = '00000000-0000-4000-8000-000000000000';
const away = () => Promise.reject(new Error('the provider is away'));

const postgres = usePostgres();
let tests = 0;
afterEach(() => (tests++, Host.stopAll()));

async function start(options = {}) {
  const ledger = postgres.ledger({}, { schema: `ops_${tests}` });
  const shop = { charge: away as () => Promise<unknown>, mails: [] as unknown[], bounces: true };
  const audited: any[] = [];
  const checkout = async (once: IdempotencyService) => {
    await once.step('reserve', () => 'a secret value', { undo: () => note(ledger.pool, 'undone') });
    return once.call('charge', () => shop.charge());
  };

  @Injectable()
  class Shop {
    constructor(private readonly once: IdempotencyService) {}

    @Workflow('checkout', { retryDelayMs: () => 3_600_000 })
    async pay(card: string) {
      return { card, charge: await checkout(this.once) };
    }

    @OutboxHandler('mail')
    mail({ payload }) {
      if (shop.bounces) throw new PermanentError('it bounced');
      shop.mails.push(payload);
    }
  }

  @Controller()
  class ShopController {
    constructor(
      private readonly shop: Shop,
      private readonly once: IdempotencyService,
    ) {}

    @Post('pay')
    pay() {
      return this.shop.pay('a secret card');
    }

    @Post('steps')
    @Idempotent({ steps: true })
    steps() {
      return checkout(this.once);
    }
  }
  const audit = (event) => void audited.push({ ...event, inTransaction: ledger.inTransaction });
  const host = await Host.start({
    options: { store: 'memory', receipts: ledger, audit, ...options },
    controllers: [ShopController],
    providers: [Shop],
  });
  const outbox = host.app.get(Outbox);
  const ops = (path: string, call?: Call) => host.admin(`/ops/${path}`, call);
  const pay = (call?: Call) => host.send({ path: '/pay', ...call });
  const work = async (call?: Call) => (await ops('workflows', call)).json.data;
  async function killMails(tenantId: string, payloads: unknown[]) {
    const ids: string[] = [];
    for (const each of payloads) ids.push(await outbox.add('mail', each, { tenantId, group: 'g' }));
    await eventually(async () => expect((await outbox.count('mail')).pending).toBe(0));
    return ids;
  }
  return { host, shop, audited, ops, pay, work, killMails };
}

describe('the operations routes', () => {
  it('list work with its steps, by state, user and page, and never its values', async () => {
    const { ops, pay } = await start();
    await pay();
    await pay({ user: 'bob', path: '/steps' });
    const page = await ops('workflows');
    const at = expect.stringMatching(/^20.*Z$/);
    expect(page.json.data[0]).toEqual({
      ...{ id: expect.any(String), name: 'checkout', key: 'K', user_id: 'alice', state: 'waiting' },
      ...{ undoing: false, resumes_by_itself: true, attempts: 1, error: 'the provider is away' },
      ...{ steps: [{ name: 'reserve', state: 'done', at }], next_attempt_at: at, created_at: at },
    });
    expect(page.json.data[1]).toMatchObject({ name: 'POST /steps', next_attempt_at: null });
    expect(page.text).not.toContain('secret');
    for (const [query, total, users] of [
      ['state=Waiting&limit=1', 2, ['alice']],
      ['offset=1', 2, ['bob']],
      ['state=failed', 0, []],
      ['user_id=bob', 1, ['bob']],
      ['user_id=bob&offset=1', 1, []],
    ] as const) {
      const { total_count, data } = (await ops(`workflows?${query}`)).json;
      expect([query, total_count, data.map((row) => row.user_id)]).toEqual([query, total, users]);
    }
  });

  it('resume and cancel a workflow, and audit that in its transaction', async () => {
    const [{ ops, pay, work, shop, audited }, gate] = [await start(), new Gate()];
    await pay({ key: 'resumed' });
    await pay({ key: 'cancelled' });
    const [first, second] = await work();
    shop.charge = () => gate.pass();
    expect((await ops(`workflows/${first.id.toUpperCase()}/resume`, POST)).status).toBe(202);
    await gate.reached;
    expect((await ops(`workflows/${first.id}/resume`, POST)).status).toBe(409);
    gate.open();
    expect((await ops(`workflows/${second.id}/cancel`, POST)).status).toBe(202);
    await eventually(async () => expect(await work()).toEqual([]));
    expect(await postgres.notes()).toEqual(['undone']);
    expect(audited).toMatchObject([
      { action: 'workflow.resume', key: 'resumed', work: { id: first.id }, inTransaction: true },
      { action: 'workflow.cancel', key: 'cancelled', userId: 'alice', inTransaction: true },
    ]);
  });

  it('say so where only a retry can run the work', async () => {
    const { ops, pay, work } = await start();
    await pay({ path: '/steps' });
    const [{ id }] = await work();
    const resumed = await ops(`workflows/${id}/resume`, POST);
    expect([resumed.status, resumed.json.error]).toEqual([409, expect.stringContaining('retry')]);

    await queryPostgres(postgres.url, `update ops_${tests}.outbox set due_at = null`);
    for (const action of ['resume', 'cancel']) {
      expect(await ops(`workflows/${id}/${action}`, POST)).toMatchObject({
        status: 202,
        json: { resumes_by_itself: false, detail: expect.stringMatching(/^Nothing .* retries/) },
      });
    }
  });

  it('retry and delete a dead message, or all of a topic in their order', async () => {
    const { host, ops, shop, audited, killMails } = await start();
    const numbers = Array.from({ length: 205 }, (_, n) => n);
    const [retried, deleted] = await killMails('default', ['secret', 'secret', ...numbers]);
    const page = await ops('messages?state=dead&topic=mail&offset=206&limit=999');
    expect(page.json).toMatchObject({ total_count: 207, limit: 200 });
    expect(page.json.data).toEqual([
      {
        id: retried,
        topic: 'mail',
        group: 'g',
        attempts: 1,
        error: 'it bounced',
        died_at: expect.any(String),
      },
    ]);

    shop.bounces = false;
    expect((await ops(`messages/${retried}/retry`, POST)).status).toBe(202);
    expect((await ops(`messages/${deleted}`, DELETE)).status).toBe(204);
    expect((await ops(`messages/${deleted}`, DELETE)).status).toBe(404);
    expect((await ops('messages?topic=sms', DELETE)).json).toEqual({ count: 0 });
    expect((await ops('messages/retry?topic=mail', POST)).json).toEqual({ count: 205 });
    await eventually(() => expect(shop.mails).toEqual(['secret', ...numbers]), 60_000);

    expect(audited.map((each) => [each.action, each.messages.length, each.inTransaction])).toEqual([
      ['message.retry', 1, true],
      ['message.delete', 1, true],
      ['message.retry', 200, true],
      ['message.retry', 5, true],
    ]);
    expect(host.events.filter(({ id }: any) => id === retried || id === deleted)).toEqual([
      { type: 'message', id: retried, topic: 'mail', tenantId: 'default', state: 'dead' },
      { type: 'message', id: deleted, topic: 'mail', tenantId: 'default', state: 'dead' },
      { type: 'message', id: retried, topic: 'mail', tenantId: 'default', state: 'retried' },
      { type: 'message', id: deleted, topic: 'mail', tenantId: 'default', state: 'deleted' },
    ]);
  });

  it('change nothing if the audit fails', async () => {
    const { host, ops, pay, work, killMails } = await start({ audit: away });
    await pay({ path: '/steps' });
    await killMails('default', [1]);
    const before = [await work(), host.events.length];
    expect((await ops(`workflows/${before[0][0].id}/cancel`, POST)).status).toBe(500);
    expect((await ops('messages?topic=mail', DELETE)).status).toBe(500);
    expect([await work(), host.events.length]).toEqual(before);
    expect((await ops('messages')).json.total_count).toBe(1);
  });

  it("neither show nor change another tenant's work, messages or counts", async () => {
    const { ops, pay, work, killMails, audited } = await start();
    await pay({ tenant: 'a' });
    const [message] = await killMails('a', [1]);
    const [{ id }] = await work({ tenant: 'a' });
    const b = (path: string, call?: Call) => ops(path, { tenant: 'b', ...call });
    for (const path of [
      'workflows',
      'workflows?user_id=alice',
      'messages',
      'messages?topic=mail',
    ]) {
      expect((await b(path)).json).toMatchObject({ data: [], total_count: 0 });
    }
    for (const path of [
      `workflows/${id}/resume`,
      `workflows/${id}/cancel`,
      `messages/${message}/retry`,
    ]) {
      expect((await b(path, POST)).status).toBe(404);
      expect((await ops(path, { ...POST, tenant: 'a', roles: 'editor' })).status).toBe(403);
    }
    expect((await b(`messages/${message}`, DELETE)).status).toBe(404);
    expect((await b('messages?topic=mail', DELETE)).json).toEqual({ count: 0 });
    expect((await b('messages/retry?topic=mail', POST)).json).toEqual({ count: 0 });
    expect(audited).toEqual([]);

    const aboveZero = ({ text }) => text.match(/^onceward_\S+ (?!0$).*/gm) ?? [];
    expect(aboveZero(await b('metrics'))).toEqual([]);
    const metrics = await ops('metrics', { tenant: 'a' });
    expect(metrics.headers['content-type']).toMatch(/^text\/plain;.* version=0.0.4/);
    expect(aboveZero(metrics)).toEqual([
      'onceward_outcomes_total{outcome="ran"} 1',
      'onceward_work_transitions_total{state="running"} 1',
      'onceward_work_transitions_total{state="waiting"} 1',
      'onceward_work_unfinished{state="waiting"} 1',
      expect.stringMatching(/^onceward_work_oldest_seconds\{state="waiting"\} [\d.]+$/),
      'onceward_messages{state="dead"} 1',
    ]);
  });

  it('give an admin of an assumed tenant only their own work', async () => {
    const { ops, pay, work, killMails } = await start();
    const [alice, bob] = [{ tenant: NO_TENANT }, { tenant: NO_TENANT, user: 'bob' }];
    await pay(bob);
    await pay({ ...alice, path: '/steps' });
    const [message] = await killMails('default', [1]);
    expect((await ops('workflows', alice)).json).toMatchObject({
      data: [{ user_id: 'alice', steps: [{ name: 'reserve' }] }],
      total_count: 1,
    });
    const cancel = `workflows/${(await work(bob))[0].id}/cancel`;
    expect((await ops(cancel, { ...POST, ...alice })).status).toBe(404);
    for (const path of ['workflows?user_id=bob', 'messages', 'metrics']) {
      expect((await ops(path, alice)).status).toBe(403);
    }
    for (const path of [`messages/${message}`, 'messages?topic=mail']) {
      expect((await ops(path, { ...DELETE, ...alice })).status).toBe(403);
    }
    expect((await ops(cancel, { ...POST, ...bob })).status).toBe(202);
  });

  it('withhold the error of work whose answer the admin may not read', async () => {
    const { pay, work } = await start({ mayReadAnswer: () => false });
    await pay();
    expect(await work()).toMatchObject([{ error: null, withheld: true }]);
  });

  it('name what is wrong with a request, and leave `ops` an ordinary key', async () => {
    const { host, ops } = await start();
    for (const [method, path, status, words] of [
      ['GET', 'workflows?state=done', 400, 'running or waiting or failed'],
      ['GET', 'workflows?status=failed', 400, 'status is no filter'],
      ['GET', 'messages?state=pending', 400, 'state must be dead'],
      ['GET', 'messages?topic=%00', 400, 'topic'],
      ['GET', 'messages?topic=a&topic=b', 400, 'given twice'],
      ['DELETE', 'messages', 400, 'topic is required'],
      ['DELETE', 'messages?topic=mail&group=g', 400, 'group is no filter'],
      ['POST', 'messages/retry?topic=onceward:steps', 400, 'topic'],
      ['POST', 'workflows/7/resume', 404, 'no unfinished work'],
      ['POST', `workflows/${UNKNOWN}/cancel`, 404, 'no unfinished work'],
      ['DELETE', 'messages/%00', 404, 'no dead message'],
    ] as const) {
      const { status: got, json } = await ops(path, { method });
      expect([path, got, json.error]).toEqual([path, status, expect.stringContaining(words)]);
    }
    for (const key of ['ops', 'ops/metrics']) {
      await host.send({ key });
      expect((await host.admin(`/${encodeURIComponent(key)}`)).json.key).toBe(key);
    }
  });

  it('say that they need a ledger', async () => {
    const host = await Host.start({ options: { store: 'memory' } });
    for (const path of ['workflows', 'messages', 'metrics']) {
      const { status, json } = await host.admin(`/ops/${path}`);
      expect([status, json.error]).toEqual([501, expect.stringContaining('needs a ledger')]);
    }
  });
});
