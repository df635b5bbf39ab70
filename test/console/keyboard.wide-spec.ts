import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { button, field, row, shows, useBrowser } from './browser.js';
import { loaded, OPENERS, preparePages, visit } from './page-list.js';

const DIALOG = '.dialog';

/** Runs in the page. Notes what a mouse can work within `selector`, and strikes off what gets the focus. */
function watchControls(selector: string) {
  const NATIVE = 'a[href], button, input, select, textarea, summary';
  const scope = document.querySelector(selector)!;
  const takesClicks = (element: Element) =>
    Object.entries(element).some(
      ([name, props]) => name.startsWith('__reactProps') && props.onClick,
    );
  const controls = [...scope.querySelectorAll('*')].filter(
    (element) =>
      (element.matches(NATIVE) || (takesClicks(element) && !element.querySelector(NATIVE))) &&
      element.checkVisibility() &&
      // Arrow keys move among the radio buttons of a group.
      !element.matches(':disabled, [type=radio]:not(:checked), [aria-hidden=true]'),
  );
  const waiting = new Set(controls);
  const strike = () => {
    const focused = document.activeElement!;
    const marked = [focused, focused.parentElement].some(
      (element) => element && getComputedStyle(element).outlineStyle !== 'none',
    );
    if (marked) waiting.delete(focused);
  };
  // Not on key-up: a dialog may move the focus a frame after that.
  document.addEventListener('focusin', strike);
  Object.assign(window, {
    unreached: () => [...waiting].filter((each) => each.isConnected).map((each) => each.outerHTML),
  });
  strike();
  return controls.length;
}

/** The controls that Tab never reaches with a visible focus. */
async function unreachedIn(page: Page, selector: string) {
  const count = await page.evaluate(watchControls, selector);
  const unreached = () => page.evaluate<string[]>('unreached()');
  // A time's input has a stop for each of its parts.
  for (let rounds = 0; rounds < 2 * count + 10; rounds++) {
    if ((await unreached()).length === 0) break;
    for (let press = 0; press < 4; press++) {
      await page.keyboard.press('Tab');
      // Past a dialog's last control, the focus takes a frame to come round to the first.
      if (selector === DIALOG)
        await page.waitForFunction((inside) => document.activeElement?.closest(inside), DIALOG);
    }
  }
  return unreached();
}

async function tabTo(page: Page, name: string) {
  const label = 'document.activeElement.ariaLabel ?? document.activeElement.innerText';
  for (let presses = 0; (await page.evaluate(label)) !== name; presses++) {
    if (presses > 100) throw new Error(`Tab never reaches "${name}"`);
    await page.keyboard.press('Tab');
  }
}

describe('the console with a keyboard alone', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  let urls: Map<string, string>;

  beforeAll(async () => void (urls = await preparePages(suite)));

  it('reaches every control of every page, and enters and leaves each dialog', async () => {
    const page = await browser.signedIn(suite.cms.adminUrl, '/');
    const flaws = await unreachedIn(page, '.shell-side');
    for (const [path, url] of urls) {
      await visit(page, url);
      await tabTo(page, 'Skip to content');
      await page.keyboard.press('Enter');
      const found = await unreachedIn(page, '#main');

      for (const opener of await page.locator(OPENERS).elementHandles()) {
        await opener.press('Enter');
        await page.locator(`${DIALOG}:focus-within`).waitFor();
        await loaded(page);
        found.push(...(await unreachedIn(page, DIALOG)));
        await page.keyboard.press('Escape');
        await page.locator(DIALOG).waitFor({ state: 'detached' });
        const unfocused = () =>
          opener.evaluate((each) => (each.matches(':focus') ? '' : each.outerHTML));
        await eventually(async () => expect(await unfocused()).toBe(''));
      }
      flaws.push(...found.map((control) => `${path}: ${control}`));
    }
    expect(flaws).toEqual([]);
  }, 600_000);

  it('would notice a control that Tab skips', async () => {
    const page = await browser.signedIn(suite.cms.adminUrl, '/');
    await page.evaluate(`document.querySelector('nav a').tabIndex = -1`);
    expect(await unreachedIn(page, 'nav')).toHaveLength(1);
  });

  it('keeps the focus on a field that is moved as far as it goes', async () => {
    const page = await browser.signedIn(suite.cms.adminUrl, '/content/types/post/edit');
    await button(field(page, 'Field 2'), 'Move up').press('Enter');
    await page.keyboard.press('Enter');
    await field(page, 'Field 1').locator('[aria-label="Move up"]:focus').waitFor();
    expect(await field(field(page, 'Field 1'), 'Name').inputValue()).toBe('slug');
  });

  it('keeps the focus near a control that its own press removes', async () => {
    const page = await browser.signedIn(
      suite.cms.adminUrl,
      urls.get('/content/entries/:type/:id')!,
    );
    await button(page, 'Remove Payments').press('Enter');
    await page.locator('.row:focus').getByLabel('Choose Tags').waitFor();
  });

  it('signs in, adds a user and signs out', async () => {
    const page = await browser.open(suite.cms.adminUrl);
    const { keyboard } = page;
    const press = async (name: string) => {
      await tabTo(page, name);
      await keyboard.press('Enter');
    };
    const typeCredentials = async (email: string) => {
      await page.locator('input[name=email]:focus').waitFor();
      await keyboard.type(email);
      await keyboard.press('Tab');
      await keyboard.type(PASSWORD);
    };
    await page.goto('/');
    await typeCredentials(ROOT_EMAIL);
    await keyboard.press('Enter');
    await page.locator('#main').waitFor();
    await press('Users');
    await row(page, ROOT_EMAIL).waitFor();
    await press('New user');
    await typeCredentials('keys@example.com');
    for (const key of ['Tab', 'ArrowUp', 'Enter']) await keyboard.press(key);
    await shows(row(page, 'keys@example.com'), 'Viewer');
    await press('Sign out');
    await page.waitForURL('/sign-in');
  });
});
