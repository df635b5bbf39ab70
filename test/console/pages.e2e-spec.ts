import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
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
import { loaded, OPENERS, preparePages, visit } from './page-list.js';

const PHONE = { width: 375, height: 740 };
const DESKTOP = { width: 1440, height: 900 };

/** All of axe's rules run once; in the other looks, those whose result the look can change. */
const LOOKS = [
  {
    look: 'phone',
    viewport: PHONE,
    colorScheme: 'light',
    rules: ['scrollable-region-focusable', 'target-size', 'button-name'],
  },
  { look: 'dark', viewport: DESKTOP, colorScheme: 'dark', rules: ['color-contrast'] },
  { look: 'light', viewport: DESKTOP, colorScheme: 'light', rules: undefined },
] as const;

/** Runs in the page. */
function hidesSubmit() {
  const submit = document.querySelector('.dialog .form-actions [type=submit]');
  const bottom = (element: Element) => element.getBoundingClientRect().bottom;
  return submit !== null && bottom(submit) > bottom(submit.closest('.dialog')!);
}

describe('every page of the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  let urls: Map<string, string>;

  beforeAll(async () => void (urls = await preparePages(suite)));

  /** Checks the page in each look. With CONSOLE_SCREENSHOTS set to a folder, leaves pictures there. */
  async function flawsOf(page: Page, name: string) {
    await loaded(page);
    const folder = process.env.CONSOLE_SCREENSHOTS;
    const flaws = [];
    for (const { look, viewport, colorScheme, rules } of LOOKS) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      const found = await seriousAxeFindings(page, rules);
      const width = await page.evaluate<number>('document.documentElement.scrollWidth');
      if (width > viewport.width) found.push('it scrolls sideways');
      if (await page.evaluate(hidesSubmit)) found.push("a dialog's submit button is out of sight");
      if (folder) await page.screenshot({ path: join(folder, `${look}-${name}.png`) });
      flaws.push(...found.map((flaw) => `${name}, ${look}: ${flaw}`));
    }
    return flaws;
  }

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
