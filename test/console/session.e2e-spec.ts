import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { eventually, Gate } from '../support/waiting.js';
import { button, field, link, onPlainHttp, row, shows, signIn, useBrowser } from './browser.js';
import { addSampleContent } from './sample-content.js';
import { changeTokens, tokensOf } from './stored-tokens.js';

const REFRESH = '**/api/admin/auth/refresh';

describe('signing in to the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();

  beforeAll(() => addSampleContent(suite.root));

  it('refuses a wrong password, survives a reload, and ends on sign-out', async () => {
    browser.expectFailures(401);
    const page = await browser.open(suite.cms.adminUrl);
    await page.goto('/access/users');
    await field(page, 'Email').fill(ROOT_EMAIL);
    await field(page, 'Password').fill('not-the-password');
    await button(page, 'Sign in').click();
    await shows(page.getByRole('alert'), 'Wrong email or password');

    await signIn(page);
    await page.reload();
    await row(page, ROOT_EMAIL).waitFor();

    const { refresh } = await tokensOf(page);
    await Promise.all([page.waitForResponse('**/auth/logout'), button(page, 'Sign out').click()]);
    await page.waitForURL('/sign-in');
    const spent = await suite.cms.anonymous.post('/api/admin/auth/refresh', {
      refresh_token: refresh,
    });
    expect(spent.status).toBe(401);
  });

  it('renews a token before the server has to refuse it', async () => {
    const page = await browser.signedIn(suite.cms.adminUrl, '/content/types');
    await row(page, 'Posts').waitFor();
    const before = await tokensOf(page);
    await page.clock.setFixedTime(Date.now() + 14 * 60_000);
    await link(page, 'Users').click();
    await row(page, ROOT_EMAIL).waitFor();
    expect((await tokensOf(page)).refresh).not.toBe(before.refresh);
  });

  it('renews once for requests that are refused together', async () => {
    browser.expectFailures(401);
    const page = await browser.signedIn(suite.cms.adminUrl, '/content/types');
    await row(page, 'Posts').waitFor();
    let renewals = 0;
    page.on('request', (request) => void (request.url().endsWith('/refresh') && renewals++));
    await changeTokens(page, { access: 'no-longer-valid' });
    await link(page, 'Audit log').click();
    await row(page, 'setup.complete').waitFor();
    expect(renewals).toBe(1);
  });

  it.each([
    ['with locks', (url: string) => url, 1],
    ['on plain http, without locks', onPlainHttp, 2],
  ])('keeps two tabs signed in that renew at once, %s', async (_, origin, racing) => {
    browser.expectFailures(401);
    const first = await browser.signedIn(origin(suite.cms.adminUrl), '/access/users');
    const context = first.context();
    const tabs = [first, await context.newPage()];
    await tabs[1]!.goto('/access/users');
    for (const tab of tabs) await row(tab, ROOT_EMAIL).waitFor();

    const gate = new Gate();
    const spent: string[] = [];
    const before = await tokensOf(first);
    await context.route(REFRESH, async (route) => {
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
});
