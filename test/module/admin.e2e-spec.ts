import { describe, expect, it } from '@jest/globals';
import { StreamableFile } from '@nestjs/common';
import { Gate } from '../support/waiting.js';
import { hostsOn, NO_TENANT, STORES } from './host.js';

const DELETE = { method: 'DELETE' };

describe.each(STORES)('the admin routes, on the %s store', (store) => {
  const hosts = hostsOn(store);

  it('are for admins only, and ignore keys', async () => {
    const host = await hosts.start({ options: { autoMethods: 'POST,DELETE' } });
    await host.send();
    for (const [path, call] of [
      ['', {}],
      ['/stats', {}],
      ['/K', {}],
      ['?key=x', DELETE],
      ['/x', DELETE],
    ] as const) {
      expect((await host.admin(path, { ...call, user: undefined })).status).toBe(401);
      expect((await host.admin(path, { ...call, roles: 'editor' })).status).toBe(403);
      expect(
        (await host.admin(path, { ...call, roles: 'super_admin', key: 'K' })).status,
      ).toBeLessThan(300);
    }
  });

  it("list and count the tenant's keys, newest first", async () => {
    const host = await hosts.start();
    await host.send({ key: 'old' });
    await host.send({ key: 'old' });
    await host.send({ key: 'foreign', tenant: 'other' });
    const gate = new Gate();
    host.handler = () => gate.pass();
    const running = host.send({ key: 'new', user: 'bob' });
    await gate.reached;

    const times = {
      created_at: expect.stringMatching(/Z$/),
      expires_at: expect.stringMatching(/Z$/),
    };
    const row = { method: 'POST', path: '/run', ...times };
    expect((await host.admin('')).json).toEqual({
      data: [
        {
          ...row,
          key: 'new',
          user_id: 'bob',
          completed: false,
          status_code: null,
          replay_count: 0,
        },
        {
          ...row,
          key: 'old',
          user_id: 'alice',
          completed: true,
          status_code: 201,
          replay_count: 1,
        },
      ],
      total_count: 2,
      limit: 50,
      offset: 0,
    });
    expect((await host.admin('?limit=9999&offset=1')).json).toMatchObject({
      data: [{ key: 'old' }],
      limit: 500,
    });
    expect((await host.admin('?user_id=bob')).json).toMatchObject({
      data: [{ key: 'new' }],
      total_count: 1,
    });
    expect((await host.admin('/stats')).json).toEqual({
      total: 2,
      completed: 1,
      in_flight: 1,
      backend: {
        backend: store,
        shared: store === 'redis',
        reason: expect.any(String),
        degraded: false,
      },
    });
    expect((await host.admin('/new')).json).toMatchObject({ completed: false, body: null });
    expect((await host.admin('/foreign')).status).toBe(404);
    gate.open();
    await running;
  });

  it("reach only the admin's own keys where the tenant is assumed", async () => {
    const host = await hosts.start();
    const tenant = NO_TENANT;
    for (const user of ['alice', 'bob']) await host.send({ tenant, user });
    await host.send({ tenant, user: 'bob', key: 'his' });
    expect((await host.admin('', { tenant })).json.data).toMatchObject([{ user_id: 'alice' }]);
    expect((await host.admin('/stats', { tenant })).json).toMatchObject({ total: 1, completed: 1 });
    expect((await host.admin('/his', { tenant })).status).toBe(404);
    expect((await host.admin('?key=his', { tenant })).json.data).toEqual([]);
    for (const call of [{}, DELETE]) {
      const { status, json } = await host.admin('/K?user_id=bob', { tenant, ...call });
      expect([status, json.error]).toEqual([403, expect.stringMatching(/caller or isAdmin/)]);
    }
    await host.admin('/K', { tenant, ...DELETE });
    expect((await host.send({ tenant, user: 'bob' })).replayed).toBe('true');
    expect((await host.send({ tenant })).replayed).toBe('false');

    const trusting = await hosts.start({ options: { isAdmin: () => true } });
    expect((await trusting.admin('/his', { tenant })).status).toBe(200);
  });

  it('name a bad number', async () => {
    const host = await hosts.start();
    for (const query of [
      'limit=0',
      'limit=x',
      'limit=1.5',
      'offset=-1',
      'offset=1e99',
      'limit=1&limit=2',
    ]) {
      const reply = await host.admin(`?${query}`);
      expect([reply.status, reply.json.error]).toEqual([
        400,
        expect.stringContaining(query.split('=')[0]),
      ]);
    }
    for (const path of ['', '/K?userId=bob'])
      expect((await host.admin(path, DELETE)).status).toBe(400);
  });

  it('show an answer without counting a replay', async () => {
    const host = await hosts.start();
    const { text } = await host.send();
    await host.admin('/K');
    expect((await host.admin('/K')).json).toMatchObject({
      headers: { 'content-type': 'application/json; charset=utf-8' },
      body: text,
      body_encoding: 'utf8',
      replay_count: 0,
    });
    host.handler = () => new StreamableFile(Buffer.of(0xff, 0));
    await host.send({ key: 'binary' });
    expect((await host.admin('/binary')).json).toMatchObject({
      body: '/wA=',
      body_encoding: 'base64',
    });
  });

  it('reach any key, by path or by query', async () => {
    const host = await hosts.start();
    const byPath = ['a/b+c%d?e#f', 'é 😀', 'Stats', '<b>{x}:y'];
    for (const key of [...byPath, 'stats', '.', '..']) {
      await host.send({ key: Buffer.from(key).toString('latin1') });
      const encoded = encodeURIComponent(key);
      expect((await host.admin(`?key=${encoded}`)).json.data).toMatchObject([
        { key, body_encoding: 'utf8' },
      ]);
      if (byPath.includes(key)) expect((await host.admin(`/${encoded}`)).json.key).toBe(key);
      const path = byPath.includes(key) ? `/${encoded}` : `?key=${encoded}`;
      expect((await host.admin(path, DELETE)).status).toBe(204);
      expect((await host.admin('/stats')).json.total).toBe(0);
    }
    expect((await host.admin('/%00')).status).toBe(404);
  });

  it("choose among a key's users, and audit a delete", async () => {
    const audited: unknown[] = [];
    const host = await hosts.start({
      options: { audit: (event) => void audited.push({ ...event, request: undefined }) },
    });
    for (const user of ['alice', 'bob', 'carol']) await host.send({ user });
    await host.send({ tenant: 'other' });
    const shownTo = async (user: string, query = '') =>
      (await host.admin(`/K${query}`, { user })).json.user_id;
    expect([
      await shownTo('alice'),
      await shownTo('root'),
      await shownTo('alice', '?user_id=bob'),
    ]).toEqual(['alice', 'carol', 'bob']);

    await host.admin('/K?user_id=carol', DELETE);
    expect(await shownTo('root')).toBe('bob');
    await host.admin('/K', DELETE);
    expect((await host.send({ user: 'bob' })).replayed).toBe('false');
    expect((await host.send({ tenant: 'other' })).replayed).toBe('true');
    const event = {
      action: 'idempotency.delete',
      key: 'K',
      caller: { tenantId: 'default', userId: 'alice' },
    };
    expect(audited).toEqual([{ ...event, userId: 'carol' }, event]);
  });

  it('withhold an answer that the host says no to', async () => {
    const host = await hosts.start({
      options: { mayReadAnswer: (_, owner) => owner.userId !== 'root' },
    });
    const { json, headers } = await host.send({ user: 'root' });
    for (const path of ['/K', '?key=K']) {
      const { text } = await host.admin(path);
      expect(text).toContain('"body":null');
      expect(text).toContain('"withheld":true');
      expect(text).not.toContain(json.id);
      expect(text).not.toContain(headers.etag!.slice(3, -1));
    }
  });
});
