import { createHmac, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { tally } from '../ops/support.js';
import { ok } from '../support/api-client.js';
import { PASSWORD, type CmsProcess } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';

const AUTH = '/api/admin/auth';
const JWT_SECRET = 'a-signing-secret-for-these-tests-alone';
const NEW_PASSWORD = 'another-long-password';
const CHANGE = { current_password: PASSWORD, password: NEW_PASSWORD };

/** A token with only the claims that the first release wrote, and perhaps more. */
function tokenFor(sub: string, claims: object = {}) {
  const iat = Math.floor(Date.now() / 1000);
  const body = {
    jti: randomUUID(),
    iat,
    exp: iat + 900,
    aud: ['admin', 'content'],
    sub,
    ...claims,
  };
  const signed = [{ alg: 'HS256', typ: 'JWT' }, body]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${createHmac('sha256', JWT_SECRET).update(signed).digest('base64url')}`;
}

describe.each(inThisRun(ENGINES))('sessions and passwords on %s', (engine) => {
  let redis: RedisServer;
  beforeAll(async () => {
    redis = await RedisServer.start();
  });
  const suite = useCms(engine, () => ({ env: { JWT_SECRET, REDIS_URL: redis.url } }));
  let other: CmsProcess;
  beforeAll(async () => {
    other = await suite.replica();
  }, 300_000);
  afterAll(() => redis.stop());

  const as = (token: string) => suite.cms.anonymous.withToken(token);
  const login = (email: string, password = PASSWORD) =>
    suite.cms.anonymous.post(`${AUTH}/login`, { email, password });
  const refresh = (refresh_token: string, retry_key?: string) =>
    suite.cms.anonymous.post(`${AUTH}/refresh`, { refresh_token, retry_key });
  const statusOf = async (token: string, cms = suite.cms) =>
    (await cms.anonymous.withToken(token).get(`${AUTH}/me`)).status;
  const newUser = (role = 'viewer') => suite.cms.addUser(suite.root, role);

  it('ends one whole session on every replica, also once Redis is wiped', async () => {
    const bystander = await newUser();
    const first = await ok(login(bystander.user.email));
    const renewed = await ok(refresh(first.refresh_token));
    expect(await statusOf(first.token, other)).toBe(200);

    expect((await as(renewed.token).post(`${AUTH}/logout`, {})).status).toBe(204);
    await redis.flushall();
    for (const { token } of [first, renewed]) {
      expect(await statusOf(token)).toBe(401);
      await eventually(async () => expect(await statusOf(token, other)).toBe(401));
    }
    expect((await refresh(renewed.refresh_token)).status).toBe(401);
    expect((await as(renewed.token).post(`${AUTH}/logout`, {})).status).toBe(204);
    await ok(bystander.get(`${AUTH}/me`));

    const byRefreshToken = { refresh_token: bystander.refreshToken };
    expect((await bystander.post(`${AUTH}/logout`, byRefreshToken)).status).toBe(422);
    expect((await suite.cms.anonymous.post(`${AUTH}/logout`)).status).toBe(401);
  });

  it('leaves no token to a renewal that races with the sign-out', async () => {
    const user = await newUser();
    const release = await suite.database.blockWrites('refresh_tokens');
    const racing = Promise.all([
      refresh(user.refreshToken),
      user.on(other).post(`${AUTH}/logout`, {}),
    ]);
    if (engine === 'postgres') {
      const waiting = `select pid from pg_stat_activity where wait_event_type = 'Lock'`;
      await eventually(async () => expect(await suite.database.query(waiting)).toHaveLength(2));
    }
    await release();
    expect((await racing)[1].status).toBe(204);
    const left = `select token_hash from refresh_tokens where user_id = '${user.user.id}'`;
    expect(await suite.database.query(left)).toEqual([]);
  });

  it('ends a session by an expired token, and by one from before sessions had ids', async () => {
    const { user, refreshToken } = await newUser();
    const where = `where user_id = '${user.id}'`;
    const session = await ok(login(user.email));
    const { sid } = JSON.parse(Buffer.from(session.token.split('.')[1], 'base64url').toString());
    const expired = tokenFor(user.id, { sid, exp: 1 });
    expect(await statusOf(expired)).toBe(401);
    await ok(as(expired).post(`${AUTH}/logout`, {}));
    expect(await statusOf(session.token)).toBe(401);

    await suite.database.query(
      `update refresh_tokens set session_id = null ${where} returning user_id`,
    );
    const old = tokenFor(user.id);
    expect(await statusOf(old)).toBe(200);
    await ok(as(old).post(`${AUTH}/logout`, {}));
    expect([await statusOf(old), (await refresh(refreshToken)).status]).toEqual([401, 401]);
    expect((await as('a.b.c').post(`${AUTH}/logout`, {})).status).toBe(401);
  });

  it('answers a repeated renewal only with its retry key, and only until the next', async () => {
    const { refreshToken } = await newUser();
    const key = randomUUID();
    const [first, again] = await Promise.all([
      ok(refresh(refreshToken, key)),
      ok(refresh(refreshToken, key)),
    ]);
    expect(again.refresh_token).toBe(first.refresh_token);
    expect((await refresh(refreshToken)).status).toBe(401);
    expect((await refresh(refreshToken, randomUUID())).status).toBe(401);
    await ok(refresh(first.refresh_token));
    expect((await refresh(refreshToken, key)).status).toBe(401);
  });

  it('changes a password, and ends every session but the one that asked', async () => {
    const me = await newUser();
    const { email, id } = me.user;
    const elsewhere = await ok(login(email));
    const content = await ok(
      suite.cms.anonymous.post('/api/v1/auth/token', { email, password: PASSWORD }),
    );
    expect((await me.put(`${AUTH}/password`, CHANGE)).status).toBe(204);

    expect([await statusOf(elsewhere.token), await statusOf(tokenFor(id))]).toEqual([401, 401]);
    expect((await as(content.token).get('/api/v1/content/post')).body.error).toMatch(/has ended/);
    expect((await refresh(elsewhere.refresh_token)).status).toBe(401);
    await ok(me.get(`${AUTH}/me`));
    expect(await statusOf((await ok(refresh(me.refreshToken))).token, other)).toBe(200);
    expect((await login(email)).status).toBe(401);
    await ok(login(email, NEW_PASSWORD));
    const log = await suite.root.get(`/api/admin/audit-log?resource_id=${id}`);
    expect(log.body.data[0]).toMatchObject({
      action: 'user.change_password',
      actor: email,
      changes: null,
    });
  });

  it('counts wrong current passwords together with wrong sign-ins', async () => {
    // Redis's count would lack the guesses of the second after one late reply.
    const cms = await suite.replica({ env: { REDIS_URL: undefined } });
    const user = await newUser();
    const me = user.on(cms);
    const guess = () => me.put(`${AUTH}/password`, { ...CHANGE, current_password: 'a guess' });
    const wrong = { email: user.user.email, password: 'a guess' };
    expect((await cms.anonymous.post(`${AUTH}/login`, wrong)).status).toBe(401);
    expect(await tally(10, guess)).toEqual({ 403: 9, 429: 1 });
    expect((await me.put(`${AUTH}/password`, CHANGE)).status).toBe(429);
  });

  it('lets an admin set a password, but not that of a higher role', async () => {
    const [admin, editor] = [await newUser('admin'), await newUser('editor')];
    const set = (id: string) =>
      admin.put(`/api/admin/users/${id}/password`, { password: NEW_PASSWORD });
    expect((await set((await ok(suite.root.get(`${AUTH}/me`))).id)).status).toBe(403);
    expect((await set(editor.user.id)).status).toBe(204);
    expect((await editor.get(`${AUTH}/me`)).status).toBe(401);
    expect((await refresh(editor.refreshToken)).status).toBe(401);
    await ok(login(editor.user.email, NEW_PASSWORD));
  });
});
