import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL, SETUP_TOKEN } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const AUTH = '/api/admin/auth';
const CREDENTIALS = { email: ROOT_EMAIL, password: PASSWORD };

describe.each(inThisRun(ENGINES))('signing in on %s', (engine) => {
  const suite = useCms(engine);
  const post = (route: string, body: unknown) => suite.cms.anonymous.post(`${AUTH}/${route}`, body);
  const me = (token: string) => suite.cms.anonymous.withToken(token).get(`${AUTH}/me`);

  it('allows setup only once', async () => {
    const { anonymous } = suite.cms;
    expect(await ok(anonymous.get('/api/admin/setup'))).toEqual({
      setup_required: false,
      token_source: 'env',
    });
    const again = await anonymous.post('/api/admin/setup', {
      ...CREDENTIALS,
      setup_token: SETUP_TOKEN,
    });
    expect(again.status).toBe(409);
  });

  it('takes the email in any letter case, and ignores a key', async () => {
    const body = { ...CREDENTIALS, email: ROOT_EMAIL.toUpperCase() };
    const answer = await suite.root.post(`${AUTH}/login`, body, { key: 'k' });
    expect([answer.status, answer.headers['idempotency-replayed']]).toEqual([200, undefined]);
    expect(await ok(me(answer.body.token))).toEqual(answer.body.user);
  });

  it('answers a wrong password and an unknown email alike', async () => {
    for (const wrong of [{ password: 'not-the-password' }, { email: 'nobody@example.com' }]) {
      const { status, body } = await post('login', { ...CREDENTIALS, ...wrong });
      expect([status, body]).toEqual([401, { error: 'wrong email or password' }]);
    }
  });

  it('refuses a token that is missing, unsigned or altered', async () => {
    const [header, claims, signature] = suite.root.headers.authorization.slice(7).split('.');
    const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const longer = encode({
      ...JSON.parse(Buffer.from(claims, 'base64url').toString()),
      exp: 2 ** 32,
    });

    for (const token of [
      '',
      'nonsense',
      `${encode({ alg: 'none' })}.${claims}.`,
      `${header}.${longer}.${signature}`,
    ]) {
      expect((await me(token)).status).toBe(401);
    }
  });

  it('signs with JWT_SECRET, and lets tokens expire', async () => {
    const other = await suite.replica({
      env: { JWT_SECRET: 'another-signing-secret', JWT_EXPIRY_SECS: '1' },
    });
    expect((await suite.root.on(other).get(`${AUTH}/me`)).status).toBe(401);

    const { token } = await ok(other.anonymous.post(`${AUTH}/login`, CREDENTIALS));
    await eventually(async () => {
      const { body } = await other.anonymous.withToken(token).get(`${AUTH}/me`);
      expect(body).toEqual({ error: 'the token has expired' });
    });
  });

  it('trades a refresh token once, however many ask at the same time', async () => {
    const { refresh_token } = await ok(post('login', CREDENTIALS));
    const answers = await Promise.all([1, 2, 3].map(() => post('refresh', { refresh_token })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);

    const next = answers.find(({ status }) => status === 200)!.body;
    await ok(me(next.token));
    expect(
      JSON.stringify(await suite.database.query('select * from refresh_tokens')),
    ).not.toContain(next.refresh_token);
  });

  it('refuses the refresh token of a deleted user, and an expired one', async () => {
    const viewer = await suite.cms.addUser(suite.root, 'viewer');
    await ok(suite.root.delete(`/api/admin/users/${viewer.user.id}`));
    expect((await post('refresh', { refresh_token: viewer.refreshToken })).status).toBe(401);

    const { refresh_token } = await ok(post('login', CREDENTIALS));
    await suite.database.query(`update refresh_tokens set expires_at = '2001-01-01T00:00:00.000Z'`);
    expect((await post('refresh', { refresh_token })).status).toBe(401);
  });

  it('gives a token that works on the Content API alone', async () => {
    const { token, expires_in } = await ok(
      suite.cms.anonymous.post('/api/v1/auth/token', CREDENTIALS),
    );
    await ok(
      suite.root.post('/api/admin/schemas', {
        name: 'post',
        fields: [{ name: 'title', field_type: 'text' }],
      }),
    );

    expect(expires_in).toBe(900);
    expect(await ok(suite.cms.anonymous.withToken(token).get('/api/v1/content/post'))).toEqual([]);
    expect((await me(token)).status).toBe(401);
  });
});
