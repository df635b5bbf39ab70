import { describe, expect, it } from '@jest/globals';
import { outcomeOf, publicType, warm } from '../cache/support.js';
import { TestType } from '../content/support.js';
import { useCms } from '../support/cms-suite.js';
import { button, confirm, link, seriousAxeFindings, shows, useBrowser } from './browser.js';

describe("the console's cache page", () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();

  it('shows the counts, and flushes one type or all', async () => {
    const { anonymous, adminUrl } = suite.cms;
    const news = await publicType(suite.root, [], { display_name: '<b>News</b>' });
    const pages = await publicType(suite.root);
    const closed = await TestType.define(suite.root);
    for (const { url } of [news, pages]) await warm(anonymous, url);
    const page = await browser.signedIn(adminUrl, '/');
    const main = page.getByRole('main');
    await link(page, 'Cache').click();

    await shows(main, /Hit rate 50% Hits 2 Misses 2 Cached answers 2 Evictions 0/);
    await shows(main, pages.url);
    expect(await main.innerText()).not.toContain(closed.url);
    expect(await seriousAxeFindings(page)).toEqual([]);

    await button(page, 'Flush <b>News</b>').click();
    await shows(main, 'Cached answers 1');
    expect(await outcomeOf(anonymous, pages.url)).toBe('HIT');
    await confirm(page, 'Flush cache');
    await shows(main, 'Cached answers 0');
    expect(await outcomeOf(anonymous, pages.url)).toBe('MISS');
  });

  it('says when the feature is off', async () => {
    browser.expectFailures(404);
    await suite.cms.restart({ LYEVE_PLUGINS: 'idempotency' });
    const page = await browser.signedIn(suite.cms.adminUrl, '/insight/observability/cache');

    await shows(page.getByRole('main'), 'The cache is turned off');
  });
});
