import { describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { SETUP_TOKEN } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const CONFIG = '/api/admin/config';

describe.each(inThisRun(ENGINES))('settings on %s', (engine) => {
  const suite = useCms(engine, { env: { IDEMPOTENCY_LOCK_TTL: '20s' } });
  const save = (values) => suite.root.put(CONFIG, { values });
  const listed = async (name: string) =>
    (await ok(suite.root.get(CONFIG))).settings.find(({ key }) => key === name);

  async function honoursKeysOnDelete(client: ApiClient) {
    const id = crypto.randomUUID();
    const { headers } = await client.delete(`/api/admin/users/${id}`, { key: id });
    return 'idempotency-replayed' in headers;
  }

  it('lists each setting with its source, and no secret', async () => {
    expect(await listed('IDEMPOTENCY_LOCK_TTL')).toEqual({
      key: 'IDEMPOTENCY_LOCK_TTL',
      value: '20s',
      source: 'env',
      live: true,
      description: expect.any(String),
    });
    expect(await listed('JWT_EXPIRY_SECS')).toMatchObject({
      value: '900',
      source: 'default',
      live: false,
    });
    const { text } = await suite.root.get(CONFIG);
    for (const secret of [SETUP_TOKEN, suite.database.url]) expect(text).not.toContain(secret);
  });

  it('refuses what it cannot save, with the reason', async () => {
    const { status, body } = await save({
      IDEMPOTENCY_LOCK_TTL: '5s',
      JWT_EXPIRY_SECS: '60',
      COLOUR: 'blue',
      IDEMPOTENCY_DATA_TTL: '30',
      IDEMPOTENCY_AUTO_GENERATE: true,
    });
    expect([status, body.saved]).toEqual([409, []]);
    expect(body.refused.map(({ reason }) => reason)).toEqual(
      [/environment/, /restart/, /unknown/, /IDEMPOTENCY_DATA_TTL/, /as text/].map((cause) =>
        expect.stringMatching(cause),
      ),
    );
    expect((await save('everything')).status).toBe(422);
  });

  it('applies a saved value at once, on other replicas and after a restart, until it is cleared', async () => {
    const other = suite.root.on(await suite.replica());
    expect(await honoursKeysOnDelete(suite.root)).toBe(false);

    expect(
      await ok(save({ idempotency_auto_methods: 'post, delete', COLOUR: 'blue' })),
    ).toMatchObject({
      saved: [{ key: 'IDEMPOTENCY_AUTO_METHODS', source: 'saved' }],
      refused: [{ key: 'COLOUR' }],
    });
    expect(await honoursKeysOnDelete(suite.root)).toBe(true);
    await eventually(async () => expect(await honoursKeysOnDelete(other)).toBe(true), 5_000);

    await suite.cms.restart();
    expect(await honoursKeysOnDelete(suite.root)).toBe(true);
    expect(await listed('IDEMPOTENCY_AUTO_METHODS')).toMatchObject({
      value: 'post, delete',
      source: 'saved',
    });

    expect((await ok(save({ IDEMPOTENCY_AUTO_METHODS: '' }))).saved[0].source).toBe('default');
    expect(await honoursKeysOnDelete(suite.root)).toBe(false);
    const audited = await ok(suite.root.get('/api/admin/audit-log?action=config.update'));
    expect(audited.data.map((row) => row.resource_id)).toEqual(
      Array(2).fill('IDEMPOTENCY_AUTO_METHODS'),
    );
  });

  it('lets the environment win over a value that was saved earlier', async () => {
    await ok(save({ IDEMPOTENCY_AUTO_METHODS: 'DELETE' }));
    await suite.cms.restart({ IDEMPOTENCY_AUTO_METHODS: 'POST' });
    expect(await honoursKeysOnDelete(suite.root)).toBe(false);
  });
});
