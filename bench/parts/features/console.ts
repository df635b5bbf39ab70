import type { Browser, Page } from 'playwright-core';
import { signIn } from '../../../test/support/chromium.js';
import { article, create, type Call, type Operation, type Site } from './operations.js';

const PARAGRAPH = '.ProseMirror > p';
const TYPED = 'Twenty more letters.';

/** Playwright's own waits look again only after up to half a second. */
function untilShown(page: Page, selector: string): Promise<unknown> {
  return page.evaluate(`new Promise(function look(done) {
    requestAnimationFrame(() => document.querySelector('${selector}') ? done() : look(done));
  })`);
}

/** What an editor waits for. Each call has a new browser profile, so nothing is cached. */
export function consoleOperations(
  browser: Browser,
  baseURL: string,
): { firstLoad: () => Promise<Call>; onArticle: Record<string, Operation> } {
  async function newPage(): Promise<Page> {
    await Promise.all(browser.contexts().map((context) => context.close()));
    return (await browser.newContext({ baseURL })).newPage();
  }

  /** Gives the call that opens a new article's form. */
  async function toOpen({ admin }: Site, size: number): Promise<() => Promise<Page>> {
    const id = await create(admin, article(size));
    const page = await newPage();
    await page.goto('/');
    await signIn(page);
    return async () => {
      await page.goto(`/content/entries/page/${id}`);
      await untilShown(page, PARAGRAPH);
      return page;
    };
  }

  async function toType(site: Site, size: number): Promise<() => Promise<Page>> {
    const page = await (await toOpen(site, size))();
    await page.locator(PARAGRAPH).first().click();
    return async () => {
      await page.keyboard.type(TYPED);
      await page.evaluate('new Promise(requestAnimationFrame)');
      return page;
    };
  }

  async function toSave(site: Site, size: number): Promise<() => Promise<void>> {
    const page = await (await toType(site, size))();
    return async () => {
      await page.locator('button', { hasText: 'Save draft' }).click();
      await untilShown(page, '.toast');
    };
  }

  const sized = { unit: 'KB of HTML', sizes: [2, 200] } as const;
  return {
    async firstLoad() {
      const page = await newPage();
      return () => page.goto('/').then(() => untilShown(page, 'input[type=password]'));
    },
    onArticle: {
      'Console: open an article': { ...sized, prepare: toOpen },
      'Console: type 20 letters': { ...sized, prepare: toType },
      'Console: save the draft': { ...sized, prepare: toSave },
    },
  };
}
