import { beforeAll, describe, expect, it } from '@jest/globals';
import { useCms } from '../support/cms-suite.js';
import {
  button,
  IDEMPOTENCY_PAGE,
  link,
  seriousAxeFindings,
  signIn,
  useBrowser,
} from './browser.js';
import { FormRules } from './form-rules.js';
import { flawsOf, PHONE } from './looks.js';
import { OPENERS, preparePages, visit } from './page-list.js';

describe('every page of the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  let urls: Map<string, string>;

  beforeAll(async () => void (urls = await preparePages(suite)));

  it('opens at its own URL, fits and is accessible: light, dark and on a phone', async () => {
    const page = await browser.open(suite.cms.adminUrl);
    await page.goto('/');
    await button(page, 'Sign in').waitFor();
    const flaws = await flawsOf(page, 'sign-in');
    await signIn(page);

    for (const [path, url] of [...urls, ['/not-found', '/content/nothing'] as const]) {
      const name = path.slice(1).replace(/\W+/g, '-');
      await visit(page, url);
      flaws.push(...(await flawsOf(page, name)));
      if ((await page.locator(OPENERS).count()) === 0) continue;
      await page.locator(OPENERS).first().click();
      await page.locator('.dialog').waitFor();
      flaws.push(...(await flawsOf(page, `${name}-dialog`)));
    }
    await visit(page, `${IDEMPOTENCY_PAGE}?key=checkout-001`);
    await button(page, 'Clear key').waitFor();
    flaws.push(...(await flawsOf(page, 'key')));
    expect(flaws).toEqual([]);
  }, 600_000);

  it('asks before it drops input, shows the outcome of each write, and retries it safely', async () => {
    browser.expectFailures('net::ERR_CONNECTION_RESET');
    const page = await browser.signedIn(suite.cms.adminUrl, '/');
    const rules = new FormRules(page);
    await rules.start();
    const flaws: string[] = [];
    for (const [path, url] of urls) {
      await visit(page, url);
      await rules.checkPage().catch((error) => flaws.push(`${path}: ${error.stack}`));
    }
    await rules.checkPage('.shell-side [aria-label="Your account"]');
    expect(flaws).toEqual([]);
    expect(rules.covered.size).toBeGreaterThan(20);
  }, 600_000);

  it('is reached through a menu on a phone', async () => {
    const page = await browser.signedIn(suite.cms.adminUrl, '/', {
      viewport: PHONE,
      hasTouch: true,
      isMobile: true,
    });
    await button(page, 'Open the menu').tap();
    expect(await seriousAxeFindings(page)).toEqual([]);
    await link(page, 'Users').tap();
    await page.getByRole('heading', { name: 'Users' }).waitFor();
    expect(await page.getByRole('dialog').count()).toBe(0);
  });
});
