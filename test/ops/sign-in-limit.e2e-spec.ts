import { afterAll, beforeAll, describe, expect, it, jest } from '@jest/globals';
import type { ApiClient } from '../support/api-client.js';
import { CmsProcess, PASSWORD, ROOT_EMAIL, SETUP_TOKEN } from '../support/cms-process.js';
import { BEHIND_A_PROXY, fromNewAddress, tally } from './support.js';

// Each test hashes a dozen passwords, one after another.
jest.setTimeout(240_000);

const LOGIN = '/api/admin/auth/login';
const TOKEN = '/api/v1/auth/token';

describe('failed sign-ins, even without the rate-limit feature', () => {
  let cms: CmsProcess;
  beforeAll(async () => {
    cms = await CmsProcess.start({ env: { ...BEHIND_A_PROXY, LYEVE_PLUGINS: 'audit' } });
  });
  afterAll(() => cms.stop());

  const signIn = (client: ApiClient, password: string, email = ROOT_EMAIL, path = LOGIN) =>
    client.post(path, { email, password });

  it('slows wrong setup tokens, for that address alone', async () => {
    const client = fromNewAddress(cms.anonymous);
    const setUp = (setup_token: string) =>
      client.post('/api/admin/setup', { email: ROOT_EMAIL, password: PASSWORD, setup_token });
    expect(await tally(15, () => setUp('wrong'))).toEqual({ 401: 10, 429: 5 });
    expect((await setUp(SETUP_TOKEN)).status).toBe(429);
    await cms.setUp();
  });

  it('checks ten of many wrong passwords sent at once, over both routes and any spelling', async () => {
    const client = fromNewAddress(cms.anonymous);
    const statuses = await tally(30, (index) =>
      index % 2 ? signIn(client, 'wrong') : signIn(client, 'wrong', 'ROOT@example.com ', TOKEN),
    );
    expect(statuses).toEqual({ 401: 10, 429: 20 });

    const { status, headers, body } = await signIn(client, PASSWORD);
    expect([status, headers['ratelimit-remaining']]).toEqual([429, '0']);
    expect(body.error).toBe(`too many failed sign-ins; try again in ${headers['retry-after']} s`);
    expect((await signIn(fromNewAddress(cms.anonymous), PASSWORD)).status).toBe(200);
  });

  it('treats an unknown email like a known one', async () => {
    const client = fromNewAddress(cms.anonymous);
    const statuses = await tally(11, () => signIn(client, 'wrong', 'nobody@example.com'));
    expect(statuses).toEqual({ 401: 10, 429: 1 });
  });

  it('never counts right passwords, however many come at once', async () => {
    const client = fromNewAddress(cms.anonymous);
    expect(await tally(13, () => signIn(client, PASSWORD))).toEqual({ 200: 13 });
  });
});
