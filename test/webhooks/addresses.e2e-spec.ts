import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { TestType } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { Subscriber, TO_LOOPBACK, WEBHOOKS } from './subscriber.js';

// Every address and name here is the test's own subscriber.
const suite = useCms('sqlite', {
  nodeArgs: ['--require', fileURLToPath(new URL('fake-resolver.cjs', import.meta.url))],
  files: { 'names.json': '{"inside.invalid":["127.0.0.1"]}' },
});
let subscriber: Subscriber;

beforeAll(async () => (subscriber = await Subscriber.start()));
afterAll(() => subscriber?.stop());

const at = (host: string) => `http://${host}:${subscriber.port}/hook`;
const save = (url: string) =>
  suite.root.post(WEBHOOKS, { name: 'A', url, events: ['after_create'] });

it.each(['127.0.0.1', '127.1', '0x7f000001', '2130706433', '[::ffff:127.0.0.1]', 'Inside.invalid'])(
  'refuses to save a URL on %s',
  async (host) => {
    const { status, body } = await save(at(host));

    expect([status, body.errors]).toMatchObject([422, [{ field: 'url', code: 'not_public' }]]);
    expect(body.error).toContain('WEBHOOK_ALLOWED_PRIVATE_NETWORKS');
  },
);

it.each([
  ['hook.invalid/a', 'must start with https://'],
  ['ftp://hook.invalid/', 'must start with https://'],
  ['https://me:pw@hook.invalid/', 'user name'],
  ['https://hook.invalid/a b', 'no spaces'],
  ['https://hook.invalid:99999/', 'port'],
  ['https://hook.invalid/#a', 'fragment'],
])('says what is wrong with %s', async (url, cause) => {
  const { body } = await save(url);
  expect(body.errors).toMatchObject([{ field: 'url', message: expect.stringContaining(cause) }]);
});

it('refuses again on connecting, unless the network is listed', async () => {
  const type = await TestType.define(suite.root);
  const named = await ok(save(at('later.invalid')));
  const literal = await ok(save(at('other.invalid')));
  expect((await suite.root.put(`${WEBHOOKS}/${named.id}`, { url: subscriber.url })).status).toBe(
    422,
  );
  writeFileSync(join(suite.cms.folder, 'names.json'), '{"later.invalid":["127.0.0.1"]}');
  // As if it had been saved while its network was listed.
  await suite.database.query(
    `update webhooks set url = '${subscriber.url}' where id = '${literal.id}'`,
  );
  await type.add();

  for (const { id } of [named, literal]) {
    const refusal = expect.stringContaining('WEBHOOK_ALLOWED_PRIVATE_NETWORKS');
    const tested = await ok(suite.root.post(`${WEBHOOKS}/${id}/test`));
    expect(tested).toEqual({ success: false, status_code: null, message: refusal });
    await eventually(async () =>
      expect((await ok(suite.root.get(`${WEBHOOKS}/${id}`))).health.error).toEqual(refusal),
    );
  }
  expect(subscriber.connections).toBe(0);

  // It also shows that deliveries outlive a crash, and need no other feature.
  await suite.cms.restart({ ...TO_LOOPBACK, LYEVE_PLUGINS: 'webhook' });
  await eventually(() => expect(subscriber.requests).toHaveLength(2), 60_000);
  expect((await suite.root.get('/api/admin/request-captures')).status).toBe(404);
}, 240_000);

it('reaches a name that looks public where the system says it is', async () => {
  writeFileSync(join(suite.cms.folder, 'names.json'), '{"web.shop.example":["127.0.0.1"]}');
  const { id } = await ok(save(at('web.shop.example')));

  expect(await ok(suite.root.post(`${WEBHOOKS}/${id}/test`))).toMatchObject({ success: true });
  expect(subscriber.requests.at(-1)!.headers.host).toBe(`web.shop.example:${subscriber.port}`);
});
