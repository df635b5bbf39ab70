import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import {
  button,
  confirm,
  field,
  IDEMPOTENCY_PAGE,
  link,
  row,
  shows,
  useBrowser,
} from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

describe('stored keys in the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  const open = () => browser.signedIn(suite.cms.adminUrl, IDEMPOTENCY_PAGE);
  const write = (key: string, title = 'A title', caller = suite.root) =>
    caller.post(POSTS, { data: { title } }, { key });

  beforeAll(() => addSampleContent(suite.root));

  async function lookUp(page: Page, key: string) {
    await field(page, 'Key to look up').fill(key);
    await page.keyboard.press('Enter');
    return page.getByRole('dialog', { name: 'Idempotency key' });
  }

  it('shows markup in a key, an answer and an entry as text', async () => {
    await ok(write(MARKUP, MARKUP));
    const page = await open();
    const elements = page.locator('img[src="x"], b');
    await link(page, MARKUP).click();
    await shows(field(page, 'body'), `"title": "${MARKUP}"`);
    await button(page, 'Clear key').click();
    await shows(page.getByRole('alertdialog'), MARKUP);
    expect(await elements.count()).toBe(0);

    await page.goto('/content/entries/post');
    await link(page, MARKUP).click();
    await page.getByRole('heading', { name: MARKUP }).waitFor();
    expect(await elements.count()).toBe(0);
  });

  it('finds and clears keys that a path cannot carry', async () => {
    const page = await open();
    for (const key of ['stats', '..', 'a/b+c %2F?d#e&f']) {
      await ok(write(key, `written with ${key}`));
      await shows(await lookUp(page, key), `written with ${key}`);
      await confirm(page, 'Clear key');
      expect((await write(key, 'another')).status).toBe(201);
    }
    await shows(await lookUp(page, ' "stats" '), 'another');
    await page.keyboard.press('Escape');
    await shows(await lookUp(page, 'never-used'), 'This key is not stored');
  });

  it("tells two users' keys apart, and clears only the chosen one", async () => {
    const editor = await suite.cms.addUser(suite.root, 'editor');
    await ok(write('shared', 'by root'));
    await ok(write('shared', 'by the editor', editor));
    const page = await open();
    await shows(
      await lookUp(page, 'shared'),
      /2 callers have used this key.*by the editor.*by root/,
    );
    await page.keyboard.press('Escape');

    await link(row(page, editor.user.email), 'shared').click();
    await shows(field(page, 'body'), 'by the editor');
    await confirm(page, 'Clear key');
    expect((await write('shared', 'by the editor', editor)).headers['idempotency-replayed']).toBe(
      'false',
    );
    expect((await write('shared', 'by root')).headers['idempotency-replayed']).toBe('true');
  });

  it('names a withheld body as such', async () => {
    const apiKey = { name: 'Website', roles: ['viewer'] };
    await ok(suite.root.post('/api/admin/api-keys', apiKey, { key: 'secret' }));
    await shows(await lookUp(await open(), 'secret'), 'The body is withheld');
  });

  it('names a binary body as such', async () => {
    await ok(write('binary'));
    const page = await open();
    // No route of the CMS answers in binary, so the body of a real answer is swapped for one.
    await page.route('**/idempotency?key=binary', async (route) => {
      const json = await (await route.fetch()).json();
      Object.assign(json.data[0], { body: 'AAECAwQ=', body_encoding: 'base64' });
      await route.fulfill({ json });
    });
    await shows(await lookUp(page, 'binary'), 'Binary body, 5 bytes');
  });

  it('shows a key in flight, and then its answer', async () => {
    const page = await open();
    await field(page, 'Key to look up').waitFor();
    const release = await suite.database.blockWrites('entries');
    const running = write('slow', 'worth the wait');
    try {
      await eventually(() => ok(suite.root.get('/api/admin/idempotency/slow')));
      await shows(await lookUp(page, 'slow'), /In flight.*still running/);
    } finally {
      await release();
    }
    await ok(running);
    await shows(page.getByRole('dialog'), /Completed.*worth the wait/);
  });

  it('pages through the keys, with the page in the URL', async () => {
    for (let index = 1; index <= 26; index++) await ok(write(`paged-${index}`));
    const page = await open();
    await link(page, 'paged-26').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(25);
    await button(page, 'Next page').click();
    await page.waitForURL(`${IDEMPOTENCY_PAGE}?page=2`);
    await page.reload();
    await shows(page.locator('tbody tr').first(), /^paged-1 /);
    await shows(field(page, 'Pages'), /^26–\d+ of \d+/);
  });

  it('works by keyboard alone', async () => {
    await ok(write('by-keyboard'));
    const page = await open();
    const focused = () => page.evaluate<string>('document.activeElement.textContent');
    const press = async (text: string) => {
      for (let tabs = 0; (await focused()) !== text; tabs++) {
        expect(tabs).toBeLessThan(40);
        await page.keyboard.press('Tab');
      }
      await page.keyboard.press('Enter');
    };
    await link(page, 'by-keyboard').waitFor();
    await press('by-keyboard');
    await field(page, 'body').waitFor();
    await page.keyboard.press('Escape');
    await shows(page.locator(':focus'), /^by-keyboard$/);

    await page.keyboard.press('Enter');
    await field(page, 'body').waitFor();
    await page.locator('.dialog:focus').waitFor();
    await press('Clear key');
    await page.locator('[role=alertdialog]:focus').waitFor();
    await press('Clear key');
    await page.getByText('Key cleared').waitFor();
    expect((await suite.root.get('/api/admin/idempotency/by-keyboard')).status).toBe(404);
  });
});
