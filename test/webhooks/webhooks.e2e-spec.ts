import type { ServerResponse } from 'node:http';
import { afterEach, describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { addRule, captured, CAPTURES } from '../capture/support.js';
import { belongsTo, field, manyToMany, TestType, times } from '../content/support.js';
import { file, upload } from '../media/support.js';
import { ok } from '../support/api-client.js';
import { untilStopped } from '../support/child-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually, Gate } from '../support/waiting.js';
import { DELIVERED_WITHIN_MS, Subscriber, TO_LOOPBACK, verifies, WEBHOOKS } from './subscriber.js';

describe.each(inThisRun(ENGINES))('webhooks on %s', (engine) => {
  const suite = useCms(engine, { env: TO_LOOPBACK });
  const subscribers: Subscriber[] = [];

  afterEach(() => subscribers.splice(0).forEach((subscriber) => subscriber.stop()));

  async function subscribe(types: TestType[], settings = {}, admin = suite.root) {
    const subscriber = await Subscriber.start();
    subscribers.push(subscriber);
    await subscriber.subscribe(admin, { schemas: types.map(({ name }) => name), ...settings });
    return subscriber;
  }
  const define = (fields = [field('title')], options = {}) =>
    TestType.define(suite.root, fields, options);

  /** Waits until the deliveries, the oldest first, look like this. */
  const deliveries = (subscriber: Subscriber, expected: object[], query = '') =>
    eventually(async () => {
      const { data } = await ok(suite.root.get(`${subscriber.path}/deliveries${query}`));
      expect(data.reverse()).toMatchObject(expected);
      return data;
    }, DELIVERED_WITHIN_MS);
  const retry = (subscriber: Subscriber, { id }: { id: string }) =>
    suite.root.post(`${subscriber.path}/deliveries/${id}/retry`);
  const later = (response: ServerResponse) =>
    response.writeHead(503, { 'retry-after': '3600' }).end();
  const accept = (response: ServerResponse) => response.end();

  it('leaves a delivery dead, and not stuck, when its dead message is deleted', async () => {
    const type = await define();
    const subscriber = await subscribe([type]);
    subscriber.answer = later;
    await type.add({ title: 'stranded' });
    const [delivery] = await deliveries(subscriber, [{ state: 'pending', attempts: 1 }]);
    const own = `from outbox where body like '%${delivery.id}%'`;
    const columns = 'id, topic, group_name, tenant_id, attempts, body';
    await suite.database.query(`insert into outbox_dead (${columns}, error, died_at)
      select ${columns}, 'the database was away', not_before ${own}`);
    await suite.database.query(`delete ${own}`);

    const messages = '/api/admin/idempotency/ops/messages';
    const listed = await suite.root.get(messages);
    expect(listed.text).not.toMatch(/stranded|127\.0\.0\.1|whsec/);
    await ok(suite.root.delete(`${messages}/${listed.body.data[0].id}`));
    await deliveries(subscriber, [{ state: 'dead', error: 'an admin deleted its dead message' }]);
    subscriber.answer = accept;
    await ok(retry(subscriber, delivery));
    await deliveries(subscriber, [{ state: 'delivered' }]);
  });

  it("sends an entry's whole life in order, signed, each event with its own id", async () => {
    const type = await define([field('title')], {
      with_draft_publish: true,
      with_soft_delete: true,
    });
    const subscriber = await subscribe([type]);
    const id = await type.add({ title: 'é' });
    await ok(type.put(id, { title: 'two' }));
    for (const action of ['unpublish', 'publish']) await ok(type.act(id, action));
    await ok(type.delete(id));
    await ok(type.act(id, 'undelete'));

    const bodies = await subscriber.received(6);
    expect(bodies).toMatchObject([
      { event: 'after_create', data: { title: 'é' }, old_data: null },
      { event: 'after_update', data: { title: 'two' }, old_data: { title: 'é' } },
      { event: 'after_unpublish', data: { _status: 'draft' } },
      { event: 'after_publish', data: { _status: 'published' } },
      { event: 'after_delete', data: null, old_data: { title: 'two' } },
      { event: 'after_create', data: { title: 'two' } },
    ]);
    for (const request of subscriber.requests) {
      const { body, headers } = request;
      expect(body).toMatchObject({
        schema: type.name,
        entry_id: id,
        timestamp: expect.any(String),
      });
      expect([headers['webhook-id'], headers['idempotency-key']]).toEqual([body.id, body.id]);
      expect(verifies(subscriber.webhook.secret, request)).toBe(true);
    }
    const delivered = { state: 'delivered', attempts: 1, status_code: 204, next_attempt_at: null };
    await deliveries(
      subscriber,
      bodies.map(({ id, event }) => ({ id, event, ...delivered })),
    );
    const shown = await suite.root.get(subscriber.path);
    expect(shown.body.health).toEqual({ status: 'healthy', pending: 0, dead: 0, error: null });
    expect(shown.text + (await suite.root.get(WEBHOOKS)).text).not.toContain('whsec_');
  });

  it('sends each subscriber one event for an update that changes the status', async () => {
    const type = await define([field('title')], { with_draft_publish: true });
    const id = await type.add({ title: 'one' });
    const hearing = (...events: string[]) => subscribe([type], { events });
    const updates = await hearing('after_update');
    const publishes = await hearing('after_publish');
    const both = await hearing('after_update', 'after_publish');
    const all = await subscribe([type]);
    await ok(type.put(id, { _status: 'draft' }));
    await ok(type.put(id, { title: 'two', _status: 'published' }));

    for (const [subscriber, ...events] of [
      [updates, 'after_update', 'after_update'],
      [publishes, 'after_publish'],
      [both, 'after_update', 'after_publish'],
      [all, 'after_unpublish', 'after_publish'],
    ] as const) {
      await deliveries(
        subscriber,
        events.map((event) => ({ event, state: 'delivered' })),
      );
      expect(subscriber.requests.at(-1)!.body).toMatchObject({
        data: { title: 'two', _status: 'published' },
        old_data: { title: 'one', _status: 'draft' },
      });
    }
  });

  it('sends the closest event that a subscriber hears, for every action that it describes', async () => {
    const options = { with_draft_publish: true, with_soft_delete: true };
    const type = await define([field('title')], options);
    const hearing = (event: string) => subscribe([type], { events: [event] });
    const publishes = await hearing('after_publish');
    const updates = await hearing('after_update');
    const unpublishes = await hearing('after_unpublish');
    await ok(type.delete(await type.add({ title: 'never live', _status: 'draft' })));
    const id = await type.add({ title: 'one' });
    await ok(type.act(id, 'draft', { data: { title: 'two' } }));
    await ok(type.act(id, 'publish'));
    await ok(type.delete(id));
    await ok(type.act(id, 'undelete'));

    for (const [subscriber, event, ...titles] of [
      [publishes, 'after_publish', [undefined, 'one'], ['one', 'two'], [undefined, 'two']],
      [updates, 'after_update', ['one', 'two']],
      [unpublishes, 'after_unpublish', ['two', undefined]],
    ] as const) {
      await deliveries(
        subscriber,
        titles.map(() => ({ event, entry_id: id, state: 'delivered' })),
      );
      const sent = subscriber.requests.map(({ body }) => [body.old_data?.title, body.data?.title]);
      expect(sent).toEqual(titles);
    }
  });

  it("has an entry's old and new links in every event", async () => {
    const tag = await define([field('title')], { with_soft_delete: true });
    const post = await define([field('title'), manyToMany('tags', tag)]);
    const subscriber = await subscribe([post]);
    const [a, b, c] = await tag.addMany([{}, {}, {}]);
    const id = await post.add({ tags: [b, a] });
    await ok(post.put(id, { tags: [c, b] }));
    await ok(post.put(id, { title: 'new' }));
    await ok(tag.delete(c!));
    await ok(tag.act(c!, 'undelete'));
    await ok(post.delete(id));

    const bodies = await subscriber.received(6);
    expect(bodies.map(({ old_data, data }) => `${old_data?.tags} > ${data?.tags}`)).toEqual([
      `undefined > ${b},${a}`,
      `${b},${a} > ${c},${b}`,
      `${c},${b} > ${c},${b}`,
      `${c},${b} > ${b}`,
      `${b} > ${c},${b}`,
      `${c},${b} > undefined`,
    ]);
  });

  it("tells of a file's upload, change and delete, whatever types the webhook names", async () => {
    const subscriber = await subscribe([await define()]);
    const [uploaded] = await ok(upload(suite.root, [file('a.txt', 'a')]));
    const path = `/api/v1/media/${uploaded.id}`;
    const changed = await ok(suite.root.patch(path, { alt_text: 'new' }));
    await ok(suite.root.patch(path, { alt_text: 'new' }));
    await ok(suite.root.delete(path));

    const about = { schema: null, entry_id: null, media_id: uploaded.id };
    await deliveries(
      subscriber,
      times(3, () => ({ ...about, state: 'delivered' })),
    );
    expect(await subscriber.received(3)).toMatchObject([
      { ...about, event: 'media_create', data: uploaded, old_data: null },
      { ...about, event: 'media_update', data: changed, old_data: uploaded },
      { ...about, event: 'media_delete', data: null, old_data: changed },
    ]);
  });

  it('sends private fields only to a webhook that asks for them', async () => {
    const type = await define([field('title'), field('cost', 'text', { private: true })]);
    const [usual, asking] = [
      await subscribe([type]),
      await subscribe([type], { include_private: true }),
    ];
    await ok(type.put(await type.add({ title: 'one', cost: 'low' }), { cost: 'high' }));

    const [, plain] = await usual.received(2);
    expect([plain.old_data, plain.data]).toEqual([{ title: 'one' }, { title: 'one' }]);
    const [, full] = await asking.received(2);
    expect([full.old_data.cost, full.data.cost]).toEqual(['low', 'high']);
  });

  it("leaves out a component's private fields too", async () => {
    const fields = [field('title'), field('cost', 'text', { private: true })];
    await ok(suite.root.post('/api/admin/components', { name: 'offer', fields }));
    const type = await define([field('offer', 'component', { component: 'offer' })]);
    const usual = await subscribe([type]);
    const asking = await subscribe([type], { include_private: true });
    const offer = { title: 'one', cost: 'low' };
    await type.add({ offer });

    expect((await usual.received(1))[0].data).toEqual({ offer: { title: 'one' } });
    expect((await asking.received(1))[0].data).toEqual({ offer });
  });

  it('stores a body once for all subscribers, and sends only so many bytes at a time', async () => {
    const type = await define([field('body', 'rich_text')]);
    const subscriber = await subscribe([type]);
    for (let n = 1; n < 8; n++) await subscriber.subscribe(suite.root, { schemas: [type.name] });
    const small = await define();
    const other = await subscribe([small]);
    const silence = new Gate();
    subscriber.answer = (response) => silence.pass().then(() => accept(response));
    for (let n = 0; n < 5; n++) await type.add({ body: ' '.repeat(999_999) + 'x' });

    const payloads = `select id from webhook_payloads where body like '{"schema":"${type.name}"%'`;
    expect(await suite.database.query(payloads)).toHaveLength(5);
    // A tenant's share is 32 MiB, which the 34th body exceeds.
    await subscriber.received(34);
    await small.add();
    await other.received(1);
    expect(subscriber.requests).toHaveLength(34);
    silence.open();
    expect(new Set((await subscriber.received(40)).map(({ id }) => id)).size).toBe(40);
  });

  it("sends a tenant's event while another tenant's backlog waits outside the outbox", async () => {
    const { id } = await ok(suite.root.post('/api/admin/tenants', { slug: 'busy', name: 'Busy' }));
    const admin = suite.root.inTenant(id);
    const imported = await TestType.define(admin);
    const busy = await subscribe([], {}, admin);
    for (let n = 1; n < 3; n++) await busy.subscribe(admin);
    const type = await define();
    const quiet = await subscribe([type]);
    busy.answer = () => undefined;
    await imported.addMany(times(500, () => ({})));
    await busy.received(3 * 8);
    await type.add();

    await quiet.received(1);
    const messages = await suite.database.query(`select id from outbox where body like '%${id}%'`);
    expect(messages.length).toBeLessThanOrEqual(3 * 32);
    expect((await ok(admin.get(busy.path))).health.pending).toBe(500);
    const queued = /^onceward_webhook_queued_deliveries (\d+)/m;
    expect(Number(queued.exec((await suite.root.get('/metrics')).text)?.[1])).toBeGreaterThan(1400);
    await ok(suite.root.delete(`/api/admin/tenants/${id}`));
  });

  it('is failing while any delivery is dead, and retries or discards them all', async () => {
    const type = await define([field('title'), field('note')]);
    const [retried, discarded] = [await subscribe([type]), await subscribe([type])];
    const both = [retried, discarded];
    const refuse = (response: ServerResponse) =>
      response.writeHead(503, { 'retry-after': '999999' }).end();
    for (const each of both) {
      each.answer = (response, { body }) => (body.data.title === 'bad' ? refuse : accept)(response);
    }
    const id = await type.add({ title: 'bad' });
    await ok(type.put(id, { note: 'changed' }));
    await type.addMany(times(27, () => ({ title: 'bad' })));
    await type.add({ title: 'good' });
    const health = (subscriber: Subscriber, expected: object) =>
      eventually(async () =>
        expect((await ok(suite.root.get(subscriber.path))).health).toEqual(expected),
      );
    const error = 'the subscriber answered 503';
    for (const each of both) await health(each, { status: 'failing', pending: 0, dead: 29, error });

    const failed = retried.requests.splice(0).filter(({ body }) => body.data.title === 'bad');
    retried.answer = accept;
    expect(await suite.root.post(`${retried.path}/deliveries/retry-dead`)).toMatchObject({
      status: 202,
      body: { count: 29 },
    });
    const discard = suite.root.post(`${discarded.path}/deliveries/discard-dead`);
    expect(await ok(discard)).toEqual({ count: 29 });

    const healthy = { status: 'healthy', pending: 0, dead: 0, error: null };
    for (const each of both) await health(each, healthy);
    const texts = (requests: typeof failed) => requests.map(({ text }) => text).sort();
    expect(texts(retried.requests)).toEqual(texts(failed));
    const own = retried.requests.filter(({ body }) => body.entry_id === id);
    expect(own.map(({ body }) => body.event)).toEqual(['after_create', 'after_update']);
    await deliveries(discarded, [{ state: 'delivered' }]);
  });

  it('disables a webhook whose subscriber answers 410, and keeps its deliveries', async () => {
    const type = await define();
    const subscriber = await subscribe([type]);
    subscriber.answer = (response) => response.writeHead(410).end();
    await type.add();

    await deliveries(subscriber, [{ state: 'pending', status_code: 410 }]);
    expect(await ok(suite.root.get(subscriber.path))).toMatchObject({
      enabled: false,
      health: { status: 'failing', error: expect.stringContaining('410, so the webhook was') },
    });
    const audit = `/api/admin/audit-log?action=webhook.update&resource_id=${subscriber.webhook.id}`;
    expect((await ok(suite.root.get(audit))).data).toMatchObject([
      { actor: 'Subscriber', changes: { enabled: { from: true, to: false } } },
    ]);
    expect((await suite.root.post(`${subscriber.path}/deliveries/retry-dead`)).status).toBe(409);
    subscriber.answer = accept;
    await ok(suite.root.put(subscriber.path, { enabled: true }));
    await deliveries(subscriber, [{ state: 'delivered', attempts: 2 }]);
  });

  it('names the content types that it waits for in vain, until they are defined', async () => {
    const { name } = await define();
    const { webhook, path } = await subscribe([], { schemas: [name.toUpperCase(), 'to_come'] });
    expect(webhook.unknown_schemas).toEqual(['to_come']);
    expect(await ok(suite.root.get(WEBHOOKS))).toContainEqual(
      expect.objectContaining({ id: webhook.id, unknown_schemas: ['to_come'] }),
    );

    await ok(suite.root.post('/api/admin/schemas', { name: 'to_come', fields: [field('title')] }));
    const sentBack = await suite.root.put(path, webhook);
    expect(sentBack.body.unknown_schemas).toEqual([]);
  });

  it('has told of every entry by the time that its type can be deleted', async () => {
    const type = await define([field('title')], {
      with_draft_publish: true,
      with_soft_delete: true,
    });
    const subscriber = await subscribe([type], { events: ['after_delete'] });
    const ids = [await type.add(), await type.add({ _status: 'draft' })];
    const deleteType = () => suite.root.delete(`/api/admin/schemas/${type.name}`);
    for (const id of ids) {
      expect((await deleteType()).status).toBe(409);
      await ok(type.delete(id));
    }
    await ok(type.delete('bin'));
    await ok(deleteType());

    await deliveries(
      subscriber,
      ids.map((entry_id) => ({ entry_id, state: 'delivered' })),
    );
  });

  it('keeps the path and query of a URL out of the database and the logs', async () => {
    const type = await define();
    const rule = await addRule(suite.root, '/api/admin/*');
    const subscriber = await Subscriber.start();
    subscribers.push(subscriber);
    subscriber.answer = (response) => response.writeHead(404).end(`no ${response.req.url}`);
    const url = `${subscriber.url}/planted-path?k=planted-query`;
    await subscriber.subscribe(suite.root, { url, schemas: [type.name] });
    const { path } = subscriber;
    await ok(suite.root.put(path, { url: `${url}2` }, { key: 'moved' }));
    expect((await suite.root.put(path, { url: url.slice('http://'.length) })).status).toBe(422);
    await ok(suite.root.post(`${path}/test`, undefined, { key: 'tested' }));
    await type.add();
    await deliveries(subscriber, [{ error: expect.stringContaining('planted-path') }]);
    for (const read of [WEBHOOKS, path]) await ok(suite.root.get(read));
    for (const key of ['moved', 'tested']) {
      const record = await ok(suite.root.get(`/api/admin/idempotency/${key}`));
      expect(JSON.stringify(record)).not.toContain('planted');
    }
    await ok(suite.root.delete(path));
    const [last] = await captured(suite.root, `method=DELETE&path=${path}`);
    await ok(suite.root.delete(`${CAPTURES}/rules/${rule.id}`));

    expect(last.replay_refusal).toBeNull();
    for (const table of ['request_captures', 'audit_log']) {
      const rows = await suite.database.query(`select * from ${table}`);
      expect(JSON.stringify(rows)).not.toContain('planted');
    }
    expect(suite.cms.output).not.toContain('planted');
  });

  it('sends one event for each entry of a bulk or a cascade, and none for a repeat or a rollback', async () => {
    const author = await define();
    const book = await define([
      field('isbn', 'text', { unique: true }),
      belongsTo('by', author, { required: true, on_delete: 'cascade' }),
    ]);
    const subscriber = await subscribe([book]);
    const deletes = await subscribe([], { events: [' After-Delete', 'afterDelete'] });
    const by = await author.add();
    const items = Array.from({ length: 30 }, (_, n) => ({ isbn: String(n), by }));
    const bulk = () => ok(suite.root.post(`${book.url}/bulk`, { items }, { key: book.name }));
    await bulk();
    await bulk();
    const create = (isbn: string) => ({ op: 'create', type: book.name, data: { isbn, by } });
    const batch = await suite.root.post('/api/admin/batch', {
      operations: [create('new'), create('1')],
    });
    await ok(author.delete(by));

    expect(batch.status).toBe(409);
    expect(deletes.webhook.events).toEqual(['after_delete']);
    const events = ['after_create', 'after_delete'].flatMap((event) =>
      items.map(() => ({ event })),
    );
    await deliveries(
      subscriber,
      events.map((each) => ({ ...each, state: 'delivered' })),
      '?limit=100',
    );
    expect(new Set(subscriber.requests.map(({ body }) => body.event + body.entry_id)).size).toBe(
      60,
    );
    expect(await deletes.received(31)).toHaveLength(31);
    await ok(suite.root.delete(deletes.path));
  });

  it("holds an entry's later events behind a failure, and no other entry's", async () => {
    const type = await define();
    const subscriber = await subscribe([type]);
    subscriber.answer = (response, { body }) =>
      (body.data.title === 'bad' ? later : accept)(response);
    const id = await type.add({ title: 'bad' });
    await ok(type.put(id, { title: 'next' }));
    await type.add({ title: 'other' });

    const [failed] = await deliveries(subscriber, [
      { state: 'pending', attempts: 1, status_code: 503, error: 'the subscriber answered 503' },
      { state: 'pending', attempts: 0 },
      { state: 'delivered' },
    ]);
    expect(
      Date.parse(failed.next_attempt_at) - Date.parse(failed.created_at),
    ).toBeGreaterThanOrEqual(3_600_000);
    expect((await ok(suite.root.get(subscriber.path))).health).toMatchObject({
      status: 'failing',
      pending: 2,
    });

    subscriber.answer = accept;
    expect((await retry(subscriber, failed)).status).toBe(202);
    const own = (await subscriber.received(4)).filter(({ entry_id }) => entry_id === id);
    expect(own.map(({ data }) => data.title)).toEqual(['bad', 'bad', 'next']);
    expect(own[1]).toEqual(own[0]);
  });

  it('retries by itself, follows no redirect, and stays dead until an admin retries', async () => {
    const type = await define();
    const [subscriber, elsewhere] = [
      await subscribe([type]),
      await subscribe([type], { enabled: false }),
    ];
    subscriber.answer = (response) =>
      response.writeHead(307, { location: elsewhere.url }).write(`\0${'x'.repeat(100_000)}`);
    await type.add();
    await subscriber.received(2);
    await eventually(async () => {
      await suite.database.query(
        `update webhook_deliveries set failing_since = '2000-01-01T00:00:00.000Z'
         where webhook_id = '${subscriber.webhook.id}' and state = 'pending'`,
      );
      expect((await ok(suite.root.get(subscriber.path))).health).toMatchObject({
        status: 'failing',
        dead: 1,
      });
    });

    const [dead] = await deliveries(
      subscriber,
      [{ status_code: 307, next_attempt_at: null }],
      '?state=Dead',
    );
    expect(dead.error).toMatch(/redirects are not followed: \uFFFDx{1023}$/);
    subscriber.answer = accept;
    expect((await retry(subscriber, dead)).status).toBe(202);
    await deliveries(subscriber, [{ id: dead.id, state: 'delivered', error: null }]);
    expect(new Set(subscriber.requests.map(({ text }) => text)).size).toBe(1);
    expect(elsewhere.connections).toBe(0);
  });

  it('lets a subscriber that hangs take only a few slots', async () => {
    const type = await define();
    const [hanging, healthy] = [await subscribe([type]), await subscribe([type])];
    hanging.answer = () => undefined;
    await type.addMany(times(200, () => ({})));

    await healthy.received(200);
    expect(hanging.requests).toHaveLength(8);

    await ok(suite.root.delete(hanging.path));
    const left = `select id from outbox where group_name like '%${hanging.webhook.id}%'`;
    await eventually(async () => expect(await suite.database.query(left)).toEqual([]), 60_000);
  }, 120_000);

  if (engine === 'sqlite') {
    it('waits for a subscriber that takes 12 s, and gives up on one after 30', async () => {
      const type = await define();
      const [slow, hanging] = [await subscribe([type]), await subscribe([type])];
      slow.answer = (response) => setTimeout(() => accept(response), 12_000);
      hanging.answer = () => undefined;
      await type.add();

      await deliveries(slow, [{ state: 'delivered', attempts: 1 }]);
      await deliveries(hanging, [{ state: 'pending', error: 'no answer within 30 s' }]);
    }, 120_000);
  }

  it("queues a silent subscriber's deliveries, and keeps each entry's order whatever the clocks", async () => {
    const type = await define();
    const subscriber = await subscribe([type]);
    const rows = (table: string, condition: string) =>
      suite.database.query(`select id from ${table} where ${condition}`);
    const ofWebhook = `webhook_id = '${subscriber.webhook.id}'`;
    const silence = new Gate();
    subscriber.answer = (response) => silence.pass().then(() => accept(response));
    const id = await eventually(async () => {
      const added = await type.add({ title: '0' });
      const queued = `${ofWebhook} and entry_id = '${added}' and turn is not null`;
      expect(await rows('webhook_deliveries', queued)).toHaveLength(1);
      expect(await rows('outbox', `group_name like '%${added}'`)).toEqual([]);
      return added;
    });
    await type.addMany(Array.from({ length: 250 }, () => ({})));
    await ok(type.put(id, { title: '1' }));
    // As a replica with a clock that is behind would have named it.
    await suite.database.query(
      `update webhook_deliveries set id = '00' || substr(id, 3)
       where ${ofWebhook} and event = 'after_update'`,
    );

    // A new URL has room for more, while the entry's deliveries are still queued.
    await ok(suite.root.put(subscriber.path, { url: `${subscriber.url}/2` }));
    const update = (title: string) => ({ op: 'update', type: type.name, id, data: { title } });
    await ok(suite.root.post('/api/admin/batch', { operations: ['2', '3'].map(update) }));
    silence.open();

    const left = `${ofWebhook} and state <> 'delivered'`;
    await eventually(
      async () => expect(await rows('webhook_deliveries', left)).toEqual([]),
      40_000,
    );
    const own = subscriber.requests.filter(({ body }) => body.entry_id === id);
    expect([...new Set(own.map(({ body }) => body.data.title))]).toEqual(['0', '1', '2', '3']);
  });

  it.each(['this', 'another'])(
    "doesn't wait for the silent old URL once %s replica has changed it",
    async (replica) => {
      const type = await define();
      const [old, moved] = [await subscribe([type]), await subscribe([type], { enabled: false })];
      let givenUp = 0;
      old.answer = (response) => response.on('close', () => givenUp++);
      await type.addMany(Array.from({ length: 20 }, () => ({})));
      const own = `group_name like '%${old.webhook.id}%'`;
      await old.received(8);

      if (replica === 'this') await ok(suite.root.put(old.path, { url: moved.url }));
      else {
        await suite.database.query(
          `update webhooks set url = '${moved.url}' where id = '${old.webhook.id}'`,
        );
        await suite.database.query(
          `update outbox set due_at = not_before, owner = null where ${own}`,
        );
      }

      await eventually(() =>
        expect(new Set(moved.requests.map(({ body }) => body.id)).size).toBe(20),
      );
      expect([old.requests.length, givenUp]).toEqual([8, 0]);
    },
  );

  if (engine === 'postgres') {
    it('changes a URL without waiting for a message that a relay has locked', async () => {
      const type = await define();
      const subscriber = await subscribe([type]);
      subscriber.answer = () => undefined;
      await type.add();
      await subscriber.received(1);
      const relay = new pg.Client(suite.database.url);
      await relay.connect();
      try {
        await relay.query('begin; select id from outbox for update');
        const changed = await suite.root.put(subscriber.path, { url: `${subscriber.url}/2` });
        expect(changed.status).toBe(200);
      } finally {
        await relay.end();
      }
      await ok(suite.root.delete(subscriber.path));
    });
  }

  it('keeps what was queued while it is disabled, and sends it once it is mended', async () => {
    const type = await define();
    const [subscriber, moved] = [
      await subscribe([type]),
      await subscribe([type], { enabled: false }),
    ];
    subscriber.answer = later;
    await type.add({ title: 'queued' });
    await deliveries(subscriber, [{ attempts: 1 }]);
    // Time that it spends disabled doesn't count against its day of retries.
    await suite.database.query(
      `update webhook_deliveries set failing_since = '2000-01-01T00:00:00.000Z'
       where webhook_id = '${subscriber.webhook.id}'`,
    );
    moved.answer = (response) => response.writeHead(moved.requests.length > 1 ? 204 : 500).end();
    const disabled = await ok(suite.root.put(subscriber.path, { enabled: false }));
    await type.add({ title: 'unheard' });
    const sentBack = { ...disabled, url: moved.url, enabled: true };
    await ok(suite.root.put(subscriber.path, sentBack));

    await deliveries(subscriber, [{ state: 'delivered' }]);
    expect(await moved.received(2)).toMatchObject(times(2, () => ({ data: { title: 'queued' } })));
  });

  it('keeps signing with the earlier secrets through a second rotation', async () => {
    const subscriber = await subscribe([await define()]);
    const rotate = async () =>
      (await ok(suite.root.post(`${subscriber.path}/rotate-secret`))).new_secret;
    const secrets = [subscriber.webhook.secret, await rotate(), await rotate()];
    const result = await ok(suite.root.post(`${subscriber.path}/test`));

    expect(result).toMatchObject({ success: true, status_code: 204 });
    expect(secrets.filter((secret) => !verifies(secret, subscriber.requests[0]!))).toEqual([]);
    const audit = await suite.root.get('/api/admin/audit-log?action=webhook.rotate_secret');
    expect(audit.body.data).toMatchObject(times(2, () => ({ resource_id: subscriber.webhook.id })));
  });

  it("hears the first write after its 201 on a replica that was paused, and only its tenant's", async () => {
    const replica = await suite.replica();
    const { id } = await ok(
      suite.root.post('/api/admin/tenants', { slug: 'fresh', name: 'Fresh' }),
    );
    const admin = suite.root.inTenant(id);
    const type = await TestType.define(admin);
    await type.as(admin.on(replica)).add({ title: 'before' });
    // Paused during a background write, it would keep SQLite's one writer.
    const unblock = await suite.database.blockWrites('webhooks');
    replica.signal('SIGSTOP');
    await untilStopped(replica.pid).finally(unblock);
    const subscriber = await subscribe([], {}, admin).finally(() => replica.signal('SIGCONT'));
    await type.as(admin.on(replica)).add({ title: 'after' });
    await (await define()).add({ title: 'of another tenant' });

    expect(await subscriber.received(1)).toMatchObject([{ data: { title: 'after' } }]);
    expect((await ok(admin.get(`${subscriber.path}/deliveries`))).total_count).toBe(1);
    await replica.kill('SIGTERM');
    await ok(suite.root.delete(`/api/admin/tenants/${id}`));
    for (const table of ['webhooks', 'webhook_deliveries', 'webhook_payloads']) {
      expect(
        await suite.database.query(`select id from ${table} where tenant_id = '${id}'`),
      ).toEqual([]);
    }
  }, 240_000);

  it('stops cleanly beside a subscriber that hangs, then sends it again and purges old records', async () => {
    const type = await define();
    const subscriber = await subscribe([type]);
    await type.add();
    const [{ id: old }] = await deliveries(subscriber, [{ state: 'delivered' }]);
    await type.add();
    await subscriber.received(2);
    subscriber.answer = () => undefined;
    await suite.database.query(
      `update webhook_deliveries set id = '00${old.slice(2)}' where id = '${old}'`,
    );
    await suite.database.query(
      `insert into webhook_deliveries
         (id, tenant_id, webhook_id, event, schema_name, entry_id, state, created_at, turn)
       select id, tenant_id, 'gone', event, schema_name, entry_id, 'pending', created_at, 1
       from webhook_deliveries where id = '00${old.slice(2)}'`,
    );
    await type.add();
    const [, recent, hung] = await subscriber.received(3);

    expect(await suite.cms.kill('SIGTERM')).toBe(0);
    expect(suite.cms.output).not.toContain('Not everything was closed');
    subscriber.answer = accept;
    await suite.cms.restart();
    await deliveries(
      subscriber,
      [recent, hung].map(({ id }) => ({ id, state: 'delivered' })),
    );
    const orphans = `select id from webhook_deliveries where webhook_id = 'gone'`;
    await eventually(async () => expect(await suite.database.query(orphans)).toEqual([]));
    const payloads = `select id from webhook_payloads where body like '{"schema":"${type.name}"%'`;
    await eventually(async () => expect(await suite.database.query(payloads)).toHaveLength(2));
  }, 240_000);
});
