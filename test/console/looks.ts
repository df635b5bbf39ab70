import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { seriousAxeFindings } from './browser.js';
import { loaded } from './page-list.js';

export const PHONE = { width: 375, height: 740 };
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

/** Checks the page in each look. With CONSOLE_SCREENSHOTS set to a folder, leaves pictures there. */
export async function flawsOf(page: Page, name: string) {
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
