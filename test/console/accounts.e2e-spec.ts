import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { ok } from '../support/api-client.js';
import { startBalancer } from '../support/balancer.js';
import { PASSWORD, ROOT_EMAIL, type CmsProcess } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually, Gate } from '../support/waiting.js';
import { onPlainHttp } from '../support/chromium.js';
import {
  button,
  errorAt,
  field,
  IDEMPOTENCY_PAGE,
  link,
  loseNextAnswer,
  row,
  shows,
  signIn,
  useBrowser,
} from './browser.js';
import { addSampleContent } from './sample-content.js';
import { changeTokens, tokensOf } from './stored-tokens.js';

const NEW_POST = '/content/entries/post/new';
const NEW_PASSWORD = 'another-long-password';

const stored = (page: Page) =>
  page.evaluate<string>('JSON.stringify([sessionStorage, localStorage])');

describe.each(inThisRun(ENGINES))('accounts and settings in the console, on %s', (engine) => {
  const count = engine === 'sqlite' ? 1 : 2;
  let redis: RedisServer;
  beforeAll(async () => {
    redis = await RedisServer.start();
  });
  const suite = useCms(engine, () => ({ env: { REDIS_URL: redis.url } }));
  const browser = useBrowser();
  let replicas: CmsProcess[];
  let balancer: Awaited<ReturnType<typeof startBalancer>>;

  beforeAll(async () => {
    replicas = count === 1 ? [suite.cms] : [suite.cms, await suite.replica()];
    balancer = await startBalancer(replicas.map(({ adminUrl }) => adminUrl));
    await addSampleContent(suite.root);
  }, 300_000);
  afterAll(() => Promise.all([balancer?.stop(), redis?.stop()]));

  const open = (path: string, email?: string) => browser.signedIn(balancer.url, path, { email });
  const statusesOf = (token: string) =>
    Promise.all(
      replicas.map(
        async ({ anonymous }) =>
          (await anonymous.withToken(token).get('/api/admin/auth/me')).status,
      ),
    );
  const refusedEverywhere = (token: string) =>
    eventually(async () => expect(await statusesOf(token)).toEqual(replicas.map(() => 401)));

  it('signs out in every tab and on the server, and keeps no draft or password', async () => {
    const first = await open(NEW_POST);
    await field(first, 'Title').fill('A private draft');
    const second = await first.context().newPage();
    await second.goto('/access/users');
    await row(second, ROOT_EMAIL).waitFor();
    await button(second, 'New user').click();
    await field(second, 'Email').fill('typed@example.com');
    await field(second, 'Password').fill(NEW_PASSWORD);
    expect(await stored(second)).toContain('typed@example.com');
    expect(await stored(second)).not.toContain(NEW_PASSWORD);

    const { access } = await tokensOf(first);
    await button(first, 'Sign out').click();
    await button(first, 'Discard and sign out').click();
    await refusedEverywhere(access);
    for (const tab of [first, second]) {
      await button(tab, 'Sign in').waitFor();
      expect(await stored(tab)).not.toMatch(/typed@|private draft/);
      expect(await tab.getByText('Your session has ended').count()).toBe(0);
    }
    await signIn(second);
    await button(second, 'New user').click();
    expect(await field(second, 'Email').inputValue()).toBe('');
    expect(await field(second, 'Password').inputValue()).toBe('');
  });

  it('says that a sign-out did not reach the server, and tries again', async () => {
    browser.expectFailures('net::ERR_');
    const page = await open('/access/users');
    await row(page, ROOT_EMAIL).waitFor();
    const { access } = await tokensOf(page);
    await page.context().setOffline(true);
    await button(page, 'Sign out').click();
    const notice = page.locator('.toast');
    await shows(notice, 'the session is still valid');
    expect(await stored(page)).not.toContain(access);
    expect(await statusesOf(access)).not.toContain(401);

    await page.context().setOffline(false);
    await button(notice, 'Try again').click();
    await refusedEverywhere(access);
  });

  it('returns to a form whose session ended, and says that nothing was saved', async () => {
    browser.expectFailures(401);
    const page = await open(NEW_POST);
    const endSessionAndPress = async (name: string) => {
      const { access } = await tokensOf(page);
      await ok(suite.cms.anonymous.withToken(access).post('/api/admin/auth/logout', {}));
      await refusedEverywhere(access);
      await button(page, name).click();
      await shows(page.getByRole('main'), /Your session has ended.*Nothing was saved/);
      await signIn(page);
    };
    await field(page, 'Title').fill('Written at length');
    await endSessionAndPress('Save draft');
    expect(await field(page, 'Title').inputValue()).toBe('Written at length');
    await button(page, 'Save draft').click();
    await page.getByRole('heading', { name: 'Written at length' }).waitFor();

    await link(page, 'Users').click();
    await button(page, 'New user').click();
    await field(page, 'Email').fill('halfway@example.com');
    await field(page, 'Password').fill(NEW_PASSWORD);
    await endSessionAndPress('Create user');
    expect(await field(page.getByRole('dialog'), 'Email').inputValue()).toBe('halfway@example.com');
    expect(await field(page, 'Password').inputValue()).toBe('');
  });

  it("stays signed in when a renewal's answer is lost", async () => {
    browser.expectFailures('net::ERR_CONNECTION_RESET');
    const page = await open('/content/types');
    await row(page, 'Posts').waitFor();
    const before = await tokensOf(page);
    let lost: string | undefined;
    await page.route(
      '**/auth/refresh',
      async (route) => {
        lost = (await (await route.fetch()).json()).refresh_token;
        await route.abort('connectionreset');
      },
      { times: 1 },
    );
    await changeTokens(page, { renewAt: 0 });
    await link(page, 'Users').click();
    await row(page, ROOT_EMAIL).waitFor();
    expect(lost).not.toBe(before.refresh);
    expect((await tokensOf(page)).refresh).toBe(lost);
  });

  it.each([
    ['with locks', (url: string) => url, 1],
    ['on plain http, without locks', onPlainHttp, 2],
  ])('keeps two tabs signed in that renew at once, %s', async (_, origin, racing) => {
    browser.expectFailures(401);
    const first = await browser.signedIn(origin(balancer.url), '/access/users');
    expect(await first.evaluate('"locks" in navigator')).toBe(racing === 1);
    const context = first.context();
    const tabs = [first, await context.newPage()];
    await tabs[1]!.goto('/access/users');
    for (const tab of tabs) await row(tab, ROOT_EMAIL).waitFor();

    const gate = new Gate();
    const spent: string[] = [];
    const before = await tokensOf(first);
    await context.route('**/auth/refresh', async (route) => {
      spent.push(route.request().postDataJSON().refresh_token);
      await gate.pass();
      await route.continue();
    });
    await changeTokens(first, { renewAt: 0 });
    await eventually(async () => expect((await tokensOf(tabs[1]!)).renewAt).toBe(0));
    for (const tab of tabs) {
      await link(tab, 'Content types').click();
      await tab.getByRole('heading', { name: 'Content types' }).waitFor();
    }
    const queued = () =>
      first.evaluate(async () => (await navigator.locks?.query())?.pending?.length ?? 0);
    await eventually(async () =>
      expect([spent.length, await queued()]).toEqual([racing, tabs.length - racing]),
    );
    gate.open();

    for (const tab of tabs) await row(tab, 'Posts').waitFor();
    // A tab may get the lock before it sees the other's storage, and repeat that renewal.
    expect(new Set(spent)).toEqual(new Set([before.refresh]));
    expect(spent.length).toBeLessThanOrEqual(tabs.length);
    const { refresh } = await tokensOf(first);
    await ok(suite.cms.anonymous.post('/api/admin/auth/refresh', { refresh_token: refresh }));
  });

  it("changes one's own password, and lets an admin set another's", async () => {
    browser.expectFailures(403, 'net::ERR_CONNECTION_RESET');
    const { anonymous } = suite.cms;
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const editor = await suite.cms.addUser(suite.root, 'editor');
    const page = await open('/access/users', admin.user.email);
    await button(page, 'Your account').click();
    await field(page, 'Current password').fill('not-the-password');
    await field(page, 'New password').fill(NEW_PASSWORD);
    await button(page, 'Change password').click();
    expect(await errorAt(field(page, 'Current password'))).toBe('This is wrong.');
    await field(page, 'Current password').fill(PASSWORD);
    await loseNextAnswer(page, '**/auth/password');
    await button(page, 'Change password').click();
    await shows(page.getByRole('alert'), 'your password may have been changed');
    await button(page, 'Change password').click();
    await shows(page.getByRole('alert'), 'Your earlier attempt may have worked');
    await field(page, 'Current password').fill(NEW_PASSWORD);
    await button(page, 'Change password').click();

    await button(page, `Set the password of ${editor.user.email}`).click();
    await field(page, 'New password').fill(NEW_PASSWORD);
    await button(page, 'Set password').click();
    await page.getByText('Password set').waitFor();
    expect(await button(page, `Set the password of ${ROOT_EMAIL}`).count()).toBe(0);
    for (const { user } of [admin, editor]) {
      await ok(
        anonymous.post('/api/admin/auth/login', { email: user.email, password: NEW_PASSWORD }),
      );
    }
  });

  it.each([
    [
      'IDEMPOTENCY_AUTO_METHODS',
      'PUT',
      'a retried create makes a duplicate',
      /Covered PUT with a key, for 24h Not covered POST, PATCH/,
    ],
    ['IDEMPOTENCY_DATA_TTL', '1ms', 'forgotten after 1ms', /Covered POST with a key, for 1ms/],
  ])('warns of %s=%s, and stops calling retries safe', async (key, value, warning, covered) => {
    const page = await open('/settings');
    const save = async (text: string) => {
      await link(page, 'Settings').click();
      await button(page, `Change ${key}`).click();
      await field(page, 'Value').fill(text);
      await button(page, 'Save').click();
      await page.getByRole('dialog', { name: `Change ${key}` }).waitFor({ state: 'detached' });
    };
    await save(value);
    await shows(page.locator('.toast'), warning);
    await shows(page.locator('.setting').filter({ has: button(page, `Change ${key}`) }), warning);
    await page.goto(IDEMPOTENCY_PAGE);
    await shows(
      field(page, 'Store'),
      new RegExp(`Retries can make duplicates.*${warning}.*${key}.*${covered.source}`),
    );

    await save('');
    await link(page, 'Idempotency').click();
    await shows(
      field(page, 'Store'),
      /Retries are safe.*Not covered PUT, PATCH, DELETE, writes with no key/,
    );
  });

  it('says that the list of keys is incomplete once Redis is empty', async () => {
    await ok(
      suite.root.post('/api/admin/entries/tag', { data: { name: 'Kept' } }, { key: 'kept' }),
    );
    await redis.flushall();
    const page = await open(IDEMPOTENCY_PAGE);
    await shows(page.getByRole('main'), 'This list is incomplete');
    expect(await page.getByText('No keys yet').count()).toBe(0);
  });
});
