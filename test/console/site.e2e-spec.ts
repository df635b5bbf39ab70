import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { seed, signIn } from '../../examples/site/seed/seed.mjs';
import { createSite } from '../../examples/site/src/server.mjs';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { button, field, holds, shows, toast, useBrowser } from './browser.js';
import { flawsOf } from './looks.js';

describe('an editor of the example magazine', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  let site: Server;
  let siteUrl: string;

  beforeAll(async () => {
    const { adminUrl, apiUrl } = suite.cms;
    site = createSite({ cmsUrl: apiUrl }).listen(0, '127.0.0.1');
    await once(site, 'listening');
    siteUrl = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
    for (const origin of [siteUrl, apiUrl]) browser.allowSite(origin);
    const token = await signIn(adminUrl, { email: ROOT_EMAIL, password: PASSWORD });
    await seed({ adminUrl, siteUrl, token });
  }, 120_000);
  afterAll(() => void site?.close());

  const published = (locale: string) => fetch(`${siteUrl}/${locale}/articles/the-night-ferry`);

  it('writes an article, translates it, previews it and publishes it', async () => {
    const { user } = await suite.cms.addUser(suite.root, 'editor');
    const page = await browser.signedIn(suite.cms.adminUrl, '/content/entries/article/new', {
      email: user.email,
      deviceScaleFactor: process.env.CONSOLE_SCREENSHOTS ? 1.5 : 1,
    });
    const { keyboard } = page;
    const [body, tools] = [field(page, 'Body'), field(page, 'Format Body')];
    await field(page, 'Title').fill('The night ferry');
    await body.click();
    await button(tools, 'Heading').click();
    await keyboard.type('Leaving at ten\nThe last boat waits for the tide. See the timetable');
    await keyboard.press('Control+Shift+ArrowLeft');
    await button(tools, 'Link').click();
    await field(page, 'Address').fill('example.com/ferry');
    await keyboard.press('Enter');
    await body.and(page.locator(':focus')).waitFor();
    await keyboard.press('End');
    await keyboard.press('Enter');
    await button(tools, 'Picture').click();
    await page.getByTitle('tide.jpg').click();
    await button(page, 'Add Quote').click();
    await field(field(page, 'Quote 1'), 'Text').fill('The sea keeps its own hours.');
    await button(page, 'Save draft').click();

    await button(page, 'Preview').click();
    const preview = page.frameLocator('iframe').locator('article');
    await shows(preview, /The night ferry.*Leaving at ten.*The sea keeps its own hours/);
    expect(await preview.locator('.prose h2').innerText()).toBe('Leaving at ten');
    expect(await preview.getByRole('link', { name: 'timetable' }).getAttribute('href')).toBe(
      'https://example.com/ferry',
    );
    await preview.locator('.prose img').evaluate((image: HTMLImageElement) => image.decode());
    expect((await published('en')).status).toBe(404);
    await page.locator('.toast').waitFor({ state: 'detached' });
    await field(page, 'Body').scrollIntoViewIfNeeded();
    expect(await flawsOf(page, 'editor')).toEqual([]);

    await field(page, 'Language').selectOption('French');
    await holds(field(page, 'Title in English'), 'The night ferry');
    await field(page, 'Title').fill('Le bac de nuit');
    for (const name of ['Body', 'Blocks'])
      await button(page, `Copy ${name} to the translation`).click();
    await body.getByText('Leaving at ten').click({ clickCount: 3 });
    await keyboard.type('Départ à dix heures');
    await field(field(page, 'Blocks'), 'Text').fill('La mer a ses heures.');
    await button(page, 'Save draft').click();
    const french = /Le bac de nuit.*Départ à dix heures.*La mer a ses heures/s;
    await preview.getByText('Le bac de nuit').waitFor();
    await shows(preview, french);

    await field(page, 'Language').selectOption('English');
    await holds(field(page, 'Title'), 'The night ferry');
    await button(page, 'Publish').click();
    await toast(page, 'Entry published');
    expect(await (await published('en')).text()).toContain('<h2>Leaving at ten</h2>');
    expect(await (await published('fr')).text()).not.toContain('Le bac de nuit');
    await field(page, 'Language').selectOption('French');
    await holds(field(page, 'Title'), 'Le bac de nuit');
    await button(page, 'Publish').click();
    await toast(page, 'Translation published');
    expect(await (await published('fr')).text()).toMatch(french);
  }, 180_000);
});
