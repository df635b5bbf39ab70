import type { Page } from 'playwright-core';
import { PAGES } from '../../src/console/app/pages.js';
import { addRule, captured } from '../capture/support.js';
import { file, picture, stored } from '../media/support.js';
import { ok } from '../support/api-client.js';
import type { CmsSuite } from '../support/cms-suite.js';
import { strand } from '../support/routes/stranded.js';
import { addSampleContent, POSTS } from './sample-content.js';

/** The controls of a list's first row stand for those of the others. */
export const NOT_A_LATER_ROW = ':not(:is(tr, li):nth-child(n+2) *)';
export const OPENERS = `#main [aria-haspopup=dialog]:enabled${NOT_A_LATER_ROW}`;

/**
 * Gives every page something to show, and returns the URL of each page in the console's own list.
 * Tests that walk these cover a new page with no change.
 */
export async function preparePages({ root, cms, database }: CmsSuite) {
  const { post } = await addSampleContent(root);
  await ok(root.put(`${POSTS}/${post.id}`, { data: { featured: true } }));
  const long = { title: 'A title that is long. '.repeat(9) };
  await ok(root.post(POSTS, { data: long }, { key: 'k'.repeat(255) }));
  await ok(root.post(POSTS, { data: { title: 'Pricing' } }, { key: 'checkout-001' }));
  await ok(root.post('/api/admin/api-keys', { name: 'Website', roles: ['viewer'] }));
  await ok(root.post('/api/admin/tenants', { slug: 'staging', name: 'Staging' }));
  await stored(root, file(`${'A long name '.repeat(9)}.png`, await picture(9, 6).png().toBuffer()));
  await strand(database, 'w'.repeat(255), ['a.long.topic.'.repeat(9)]);
  const quote = { name: 'quote', fields: [{ name: 'text', field_type: 'text' }] };
  await ok(root.post('/api/admin/components', quote));
  await cms.addUser(root, 'editor');
  const rule = { role: 'freelancer', schema_name: 'post', actions: ['read'], own: true };
  await ok(root.post('/api/admin/permissions', rule));
  const webhook = { name: 'Site', url: 'https://site.test/', events: ['after_delete'] };
  await addRule(root, POSTS, { method: 'POST' });
  await ok(root.post(POSTS, { data: { title: 'Recorded' } }));

  /** What to put for the parameters of a page's path, by the path's start. */
  const samples: Record<string, Record<string, string>> = {
    '/delivery/webhooks': await ok(root.post('/api/admin/webhooks', webhook)),
    '/insight/observability/request-capture': (await captured(root, ''))[0],
    '/content/entries': { type: 'post', id: post.id },
    '/content/components': { component: 'quote' },
    '/content/types': { type: 'post' },
  };
  const urlOf = (path: string) =>
    path.replace(/:(\w+)/g, (_, name) => {
      const value = Object.entries(samples).find(([start]) => path.startsWith(start))?.[1][name];
      if (!value) throw new Error(`Add a sample for :${name} in ${path}`);
      return value;
    });
  return new Map(PAGES.map(({ path }) => [path, urlOf(path)]));
}

export const loaded = (page: Page) =>
  page
    .getByRole('status', { name: 'Loading', includeHidden: true })
    .first()
    .waitFor({ state: 'detached' });

export async function visit(page: Page, url: string) {
  await page.goto(url);
  await page.locator('#main h1').waitFor();
  await loaded(page);
}
