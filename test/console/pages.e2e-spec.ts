import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { file, picture, stored } from '../media/support.js';
import { addRule, captured } from '../capture/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import {
  button,
  IDEMPOTENCY_PAGE,
  link,
  seriousAxeFindings,
  signIn,
  useBrowser,
} from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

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
  let pages: [name: string, path: string, heading: string, opens?: string][];

  beforeAll(async () => {
    const { root, cms } = suite;
    const { post } = await addSampleContent(root);
    await ok(root.put(`${POSTS}/${post.id}`, { data: { featured: true } }));
    await ok(
      root.post(
        POSTS,
        { data: { title: 'A title that is long. '.repeat(9) } },
        { key: 'k'.repeat(255) },
      ),
    );
    await ok(root.post(POSTS, { data: { title: 'Pricing' } }, { key: 'checkout-001' }));
    await ok(root.post('/api/admin/api-keys', { name: 'Website', roles: ['viewer'], schemas: [] }));
    await ok(root.post('/api/admin/tenants', { slug: 'staging', name: 'Staging' }));
    await stored(
      root,
      file(`${'A long name '.repeat(9)}.png`, await picture(9, 6).png().toBuffer()),
    );
    await cms.addUser(root, 'editor');
    const hook = { name: 'Site', url: 'https://site.test/', events: ['after_delete'] };
    const webhook = await ok(root.post('/api/admin/webhooks', hook));
    await addRule(root, POSTS, { method: 'POST' });
    await ok(root.post(POSTS, { data: { title: 'Recorded' } }));
    const [capture] = await captured(root, '');
    pages = [
      ['webhooks', '/delivery/webhooks', 'Webhooks', 'New webhook'],
      ['webhook', `/delivery/webhooks/${webhook.id}`, 'Site'],
      ['cache', '/insight/observability/cache', 'Cache', 'Flush cache'],
      ['captures', '/insight/observability/request-capture', 'Request capture', 'New rule'],
      ['capture', `/insight/observability/request-capture/${capture.id}`, 'Captured request'],
      ['idempotency', IDEMPOTENCY_PAGE, 'Idempotency'],
      ['key', `${IDEMPOTENCY_PAGE}?key=checkout-001`, 'Idempotency key', 'Clear key'],
      ['audit-log', '/insight/observability/audit-log', 'Audit log'],
      ['entries', '/content/entries', 'Entries'],
      ['entry-list', '/content/entries/post', 'Posts'],
      ['new-entry', '/content/entries/post/new', 'New entry', 'Choose Tags'],
      ['entry', `/content/entries/post/${post.id}`, 'Launch post'],
      ['media', '/content/media', 'Media'],
      ['types', '/content/types', 'Content types'],
      ['new-type', '/content/types/new', 'New content type', 'Create content type'],
      ['type', '/content/types/post/edit', 'Posts'],
      ['users', '/access/users', 'Users', 'New user'],
      ['api-keys', '/access/api-keys', 'API keys', 'New API key'],
      ['tenants', '/access/tenants', 'Tenants'],
      ['settings', '/settings', 'Settings'],
      ['not-found', '/content/nothing', 'Not found'],
    ];
  });

  /** Checks the page in each look. With CONSOLE_SCREENSHOTS set to a folder, leaves pictures there. */
  async function flawsOf(page: Page, name: string) {
    await page
      .getByRole('status', { name: 'Loading', includeHidden: true })
      .first()
      .waitFor({ state: 'detached' });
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

    for (const [name, path, heading, opens] of pages) {
      await page.goto(path);
      await page.getByRole('heading', { name: heading, exact: true }).waitFor();
      flaws.push(...(await flawsOf(page, name)));
      if (!opens) continue;
      await button(page, opens).click();
      flaws.push(...(await flawsOf(page, `${name}-next`)));
    }
    expect(flaws).toEqual([]);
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
