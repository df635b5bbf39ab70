import type { Page } from 'playwright-core';

const STORED = 'onceward.v1.session';

export const tokensOf = async (page: Page) =>
  JSON.parse(await page.evaluate<string>(`localStorage['${STORED}']`));

export async function changeTokens(page: Page, change: object) {
  const changed = JSON.stringify({ ...(await tokensOf(page)), ...change });
  await page.evaluate(`localStorage['${STORED}'] = ${JSON.stringify(changed)}`);
}
