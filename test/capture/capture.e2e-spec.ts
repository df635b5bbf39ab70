import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { field, TestType } from '../content/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { addRule, captured, CAPTURES, replay } from './support.js';

describe.each(inThisRun(ENGINES))('request capture on %s', (engine) => {
  const suite = useCms(engine);
  let admin: ApiClient & { user: any };
  let editor: ApiClient & { user: any };

  beforeAll(async () => {
    admin = await suite.cms.addUser(suite.root, 'admin');
    editor = await suite.cms.addUser(suite.root, 'editor');
  });

  async function recordedType(rule = {}, options = {}) {
    const type = await TestType.define(admin, [field('title'), field('password')], options);
    await addRule(admin, `${type.url}*`, rule);
    const captures = (count = 1, more = '') => captured(admin, `path=${type.url}${more}`, count);
    return Object.assign(type.as(editor), { captures });
  }
  const metric = async (outcome: string) => {
    const { text } = await suite.root.get('/metrics');
    return Number(new RegExp(`captures_total{outcome="${outcome}"} (\\d+)`).exec(text)![1]);
  };
  const fieldOf = ({ status, body }: any) => [status, body.errors?.[0].field];

  it('records what a rule picks, from the rule on and until it is deleted', async () => {
    const type = await TestType.define(admin);
    await type.add({ title: 'before' });
    const rule = await addRule(admin, ` ${type.url.toUpperCase()} `, { method: ' post' });
    await type.get();
    const sent = await editor.post(`${type.url}?_=1`, { data: { title: 'é' } }, { key: '"k 1"' });
    await ok(admin.delete(`${CAPTURES}/rules/${rule.id}`));
    await type.add({ title: 'after' });

    expect(rule).toMatchObject({ method: 'POST', sample_rate: 1, retention_seconds: 86_400 });
    const [capture] = await captured(admin, `path=${type.url}`);
    expect(capture).toMatchObject({
      method: 'POST',
      url: `${type.url}?_=1`,
      request_headers: { authorization: '[REDACTED]', 'content-type': 'application/json' },
      request_body: '{"data":{"title":"é"}}',
      status_code: 201,
      response_headers: { location: sent.headers.location },
      response_body: sent.text,
      duration_ms: expect.any(Number),
      user_id: editor.user.id,
      idempotency_key: 'k 1',
      replay_refusal: null,
    });
    await ok(admin.delete(`${CAPTURES}/${capture.id}`));
    expect((await admin.get(`${CAPTURES}/${capture.id}`)).status).toBe(404);
    const { data: audited } = await ok(admin.get('/api/admin/audit-log?limit=20'));
    expect(audited.map(({ action }: any) => action)).toEqual(
      expect.arrayContaining(['capture_rule.create', 'capture_rule.delete', 'capture.delete']),
    );
  });

  it('records refusals, repeats and readers with no sign-in, and narrows the list', async () => {
    const type = await recordedType({}, { public_read: true });
    for (let n = 0; n < 2; n++) await editor.post(type.url, { data: {} }, { key: 'twice' });
    await editor.post(type.url, '{"data":');
    await suite.cms.anonymous.get(type.url);

    const [first, repeat, malformed, anonymous] = await type.captures(4);
    expect(repeat.response_headers['idempotency-replayed']).toBe('true');
    expect(malformed).toMatchObject({ status_code: 400, request_body: '{"data":' });
    expect(anonymous).toMatchObject({ status_code: 200, user_id: null });
    await type.captures(2, '&idempotency_key=twice');
    await type.captures(1, '&status=400&method=post');
    await type.captures(0, '&status=5XX');
    await type.captures(0, '%25');
    expect(await ok(admin.get(`${CAPTURES}/${first.id}/diff/${repeat.id}`))).toMatchObject({
      status_match: true,
      body_diff: [],
      headers_diff: expect.arrayContaining([
        { path: 'idempotency-replayed', kind: 'changed', from: 'false', to: 'true' },
      ]),
    });
  });

  it.each([
    [{ route_pattern: 'https://example.com/api/*' }, 'route_pattern', /starts with \//],
    [{ route_pattern: '/api/v1/content/:type' }, 'route_pattern', /write \*/],
    [{ route_pattern: '/api/*?limit=1' }, 'route_pattern', /path alone/],
    [{ method: 'FETCH' }, 'method', /GET/],
    [{ sample_rate: 50 }, 'sample_rate', /at most 1/],
    [{ retention_seconds: 2_592_001 }, 'retention_seconds', /30 days/],
  ])('refuses the rule %j', async (rule, name, cause) => {
    const answer = await admin.post(`${CAPTURES}/rules`, { route_pattern: '/none', ...rule });
    expect(fieldOf(answer)).toEqual([422, name]);
    expect(answer.body.error).toMatch(cause);
  });

  it('samples, and forgets a capture once its time is up', async () => {
    const type = await recordedType({ sample_rate: 1e-12 });
    await type.get();
    await addRule(admin, type.url, { method: 'POST', retention_seconds: 3 });
    await type.add();

    const [{ id, method }] = await type.captures(1);
    expect(method).toBe('POST');
    await type.captures(0);
    expect((await admin.get(`${CAPTURES}/${id}`)).status).toBe(404);
  });

  it('replays a read, and says what differs', async () => {
    const type = await recordedType({ method: 'GET' });
    const id = await type.add({ title: 'old' });
    await type.get(`/${id}`);
    await ok(type.put(id, { title: 'new' }));
    const [capture] = await type.captures();

    const { original, replay: again, diff } = await ok(replay(admin, capture));
    expect(original).toEqual(capture);
    expect(JSON.parse(again.response_body).data.title).toBe('new');
    expect(diff.body_diff).toContainEqual({
      path: '$.data.title',
      kind: 'changed',
      from: 'old',
      to: 'new',
    });
  });

  it('runs a write only when told to: as the admin, with no key, and once for its own key', async () => {
    const type = await recordedType({ method: 'POST' });
    const body = gzipSync(JSON.stringify({ data: { title: 'one' } }));
    await ok(editor.post(type.url, body, { key: 'sent', headers: { 'content-encoding': 'gzip' } }));
    const [capture] = await type.captures();
    const generate = (value: string) =>
      ok(suite.root.put('/api/admin/config', { values: { IDEMPOTENCY_AUTO_GENERATE: value } }));
    const count = async () => (await ok(type.get())).length;

    expect(fieldOf(await replay(admin, capture))).toEqual([422, 'confirm_mutating']);
    const tried = await ok(replay(admin, capture, { dry_run: true, confirm_mutating: true }));
    expect([tried.replay.status_code, await count()]).toEqual([201, 1]);

    await generate('true');
    for (const key of ['a', 'b', 'b'])
      await ok(replay(admin, capture, { confirm_mutating: true }, key));
    await generate('');
    expect(await count()).toBe(3);
    const { data: audited } = await ok(admin.get('/api/admin/audit-log?limit=2'));
    expect(audited.slice(0, 2)).toMatchObject([
      { action: 'capture.replay', user_id: admin.user.id },
      { action: 'entry.create', user_id: admin.user.id },
    ]);
    await type.add();
    await type.captures(2);
  });

  it('refuses a request with a ticket that is no running replay', async () => {
    const type = await TestType.define(admin);
    const answer = await type.as(admin.with({ 'x-replay-ticket': 'guess' })).post({});
    expect([answer.status, await ok(type.get())]).toEqual([400, []]);
  });

  it('says what it cut or redacted, and refuses to replay that', async () => {
    const type = await recordedType();
    await type.add({ title: 'x'.repeat(70_000) });
    await type.add({ password: 'hunter22' });
    await type.get('?limit=1&access_token=abc');
    await editor.post(type.url, '{"password": hunter22}');
    const captures = await type.captures(4);

    expect(captures).toMatchObject([
      { request_body_state: 'cut', response_body_state: 'cut' },
      { request_body_state: 'redacted', request_body: '{"data":{"password":"[REDACTED]"}}' },
      { url: `${type.url}?limit=1&access_token=[REDACTED]` },
      { request_body: '[REDACTED]', response_body: '[REDACTED]' },
    ]);
    expect(captures[0].request_body).toHaveLength(65_536);
    for (const capture of captures) {
      const answer = await replay(admin, capture, { dry_run: true });
      expect([answer.status, answer.body.errors[0].message]).toEqual([422, capture.replay_refusal]);
    }
  });

  it("shows an admin no more of a super admin's request than the key routes do", async () => {
    const type = await recordedType();
    await ok(suite.root.post(`${type.url}?_=private`, { data: { title: 'private' } }));
    const [capture] = await type.captures();

    expect(capture).toMatchObject({ withheld: true, url: type.url, status_code: 201 });
    expect(JSON.stringify(capture) + (await admin.get(CAPTURES)).text).not.toContain('private');
    expect((await replay(admin, capture, { dry_run: true })).status).toBe(403);
    expect((await admin.get(`${CAPTURES}/${capture.id}/diff/${capture.id}`)).status).toBe(403);
    expect((await suite.root.get(`${CAPTURES}/${capture.id}`)).text).toContain('_=private');
  });

  it("keeps a tenant's newest captures within its cap", async () => {
    const type = await recordedType();
    await type.get('?first');
    await type.captures();
    await suite.database.query(`update request_captures set size = ${64 * 2 ** 20}`);
    await type.get('?second');

    await eventually(async () => {
      const { data } = await ok(admin.get(CAPTURES));
      expect(data.map(({ url }: any) => url)).toEqual([`${type.url}?second`]);
    });
  });

  it('answers at once while captures cannot be stored, and counts those that it drops', async () => {
    const type = await recordedType();
    const before = (await metric('stored')) + (await metric('dropped'));
    const unblock = await suite.database.blockWrites('request_captures');
    let sent = 0;
    for (; (await metric('dropped')) === 0; sent += 50) {
      await Promise.all(Array.from({ length: 50 }, () => ok(type.get())));
    }
    await unblock();

    await eventually(async () =>
      expect((await metric('stored')) + (await metric('dropped')) - before).toBe(sent),
    );
  });
});
