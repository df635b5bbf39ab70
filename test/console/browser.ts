import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import axe from 'axe-core';
import type {
  Browser,
  BrowserContext,
  BrowserContextOptions,
  Locator,
  Page,
} from 'playwright-core';
import { launchChromium, signIn } from '../support/chromium.js';
import { ROOT_EMAIL } from '../support/cms-process.js';
import { eventually, Gate } from '../support/waiting.js';

export { signIn };

export const IDEMPOTENCY_PAGE = '/insight/observability/idempotency';

/** One Chromium for the file. A test fails if a page logs an error that it did not expect. */
export function useBrowser() {
  let browser: Browser;
  let contexts: BrowserContext[] = [];
  let errors: string[] = [];
  let expected: string[] = [];
  const framed: string[] = [];

  beforeAll(async () => {
    browser = await launchChromium();
  }, 600_000);
  afterAll(() => browser?.close());
  afterEach(async () => {
    const unexpected = errors.filter((error) => !expected.some((text) => error.includes(text)));
    await Promise.all(contexts.map((context) => context.close()));
    [contexts, errors, expected] = [[], [], []];
    expect(unexpected).toEqual([]);
  });

  /** A new browser profile, with one blank tab. */
  async function open(baseURL: string, options: BrowserContextOptions = {}) {
    const context = await browser.newContext({
      baseURL,
      viewport: { width: 1440, height: 900 },
      locale: 'en-US',
      reducedMotion: 'reduce',
      ...options,
    });
    contexts.push(context);
    context.setDefaultTimeout(20_000);
    context.on('weberror', (error) => errors.push(String(error.error().stack)));
    context.on('console', (message) => {
      if (message.type() === 'error') errors.push(`${message.text()} ${message.location().url}`);
    });
    context.on('request', (request) => {
      const url = request.url();
      const isOwn = [baseURL, ...framed].some((origin) => url.startsWith(`${origin}/`));
      if (url.startsWith('http') && !isOwn) errors.push(`Asked for ${url}`);
    });
    return context.newPage();
  }

  return {
    open,
    async signedIn(
      baseURL: string,
      path: string,
      { email = ROOT_EMAIL, ...options }: BrowserContextOptions & { email?: string } = {},
    ) {
      const page = await open(baseURL, options);
      await page.goto(path);
      await signIn(page, email);
      return page;
    },
    /** Lets pages load a site that the test has started, as a preview does. */
    allowSite: (origin: string) => void framed.push(origin),
    /** Chromium logs every request that fails, also those that a test means to fail. */
    expectFailures(...causes: (number | string)[]) {
      expected.push(
        ...causes.map((cause) => (typeof cause === 'number' ? `status of ${cause}` : cause)),
      );
    },
  };
}

export const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true });
export const link = (within: Page | Locator, name: string) =>
  within.getByRole('link', { name, exact: true });
export const field = (within: Page | Locator, label: string) =>
  within.getByLabel(label, { exact: true });
export const row = (page: Page, hasText: string) => page.getByRole('row').filter({ hasText });

/** Waits until the element's text, with its white space collapsed, contains or matches `text`. */
export const shows = (element: Locator, text: string | RegExp) =>
  eventually(async () => expect((await element.innerText()).replace(/\s+/g, ' ')).toMatch(text));

/** Waits until the input holds `value`: a form takes newly read values a render after its page. */
export const holds = (input: Locator, value: string) =>
  eventually(async () => expect(await input.inputValue()).toBe(value));

/** Presses an action's button, and then the one of the same name that confirms it. */
export async function confirm(page: Page, action: string, opener = action) {
  await button(page, opener).click();
  await button(page.getByRole('alertdialog'), action).click();
  await page.getByRole('alertdialog').waitFor({ state: 'detached' });
}

/** The error that is announced with an input. */
export async function errorAt(input: Locator) {
  const notes = await input.getAttribute('aria-describedby');
  const error = await input.page().locator(`[id="${notes}"]`).getByRole('alert').innerText();
  // react-hook-form focuses the first error again from a timer, and timers run in order.
  await input.page().evaluate('new Promise((resolve) => setTimeout(resolve))');
  return error;
}

export async function seriousAxeFindings(page: Page, runOnly?: readonly string[]) {
  const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${options})`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
}

/** Lets the next write that matches reach the server, and cuts the connection before its answer. */
export async function loseNextAnswer(page: Page, url: string) {
  let lost = false;
  await page.route(url, async (route) => {
    if (lost || route.request().method() === 'GET') return route.fallback();
    lost = true;
    await route.fetch();
    await route.abort('connectionreset');
  });
}

/** Whether the browser would ask before it closed the tab. */
export const warnsBeforeUnload = (page: Page) =>
  page.evaluate<boolean>('!dispatchEvent(new Event("beforeunload", { cancelable: true }))');

/** Makes the page read everything again, as it does when its tab comes to the front. */
export const refocus = (page: Page) =>
  page.evaluate('dispatchEvent(new Event("visibilitychange"))');

/** Holds the writes that match until the gate is opened. */
export async function holdWrites(page: Page, url: string) {
  const gate = new Gate();
  await page.route(url, async (route) => {
    if (route.request().method() !== 'GET') await gate.pass();
    await route.fallback();
  });
  return gate;
}

export const toast = (page: Page, hasText: string) =>
  page.locator('.toast').filter({ hasText }).first().waitFor();
