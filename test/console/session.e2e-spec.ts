import { beforeAll, describe, expect, it } from '@jest/globals';
import { ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { button, field, link, row, shows, signIn, useBrowser } from './browser.js';
import { addSampleContent } from './sample-content.js';
import { changeTokens, tokensOf } from './stored-tokens.js';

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
});
