import { text } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { field as typeField, TestType } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { button, field, link, seriousAxeFindings, shows, toast, useBrowser } from './browser.js';

describe('spreadsheets in the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();

  it('maps columns, previews, imports once through a lost response, and exports', async () => {
    const type = await TestType.define(suite.root, [
      typeField('title'),
      typeField('price', 'number'),
    ]);
    const page = await browser.signedIn(suite.cms.adminUrl, `/content/entries/${type.name}`);
    const main = page.locator('#main');
    await link(page, 'Import').click();
    const buffer = Buffer.from('Artikel;Price;Notiz\n<b>Lampe;1,234;alt\n=Tasse;2,5;');
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'a.csv', mimeType: 'text/csv', buffer });
    await shows(main, /"Artikel" names no field .* choose its field above/);
    await shows(page.getByRole('table', { name: 'Columns' }), '<b>Lampe · =Tasse');
    expect(await seriousAxeFindings(page)).toEqual([]);

    await field(page, 'Field for Artikel').selectOption('title');
    await field(page, 'Field for Notiz').selectOption('Leave out');
    await button(page, 'Check again').click();
    await shows(main, 'price "1,234" is ambiguous: choose the decimal mark above');
    await field(page, 'Decimal mark').selectOption('comma');
    await button(page, 'Check again').click();
    await shows(main, '2 new, 0 updated, 0 unchanged');
    expect(await type.count()).toBe(0);

    // The server gets the request, and the page no response.
    await page.evaluate(`{
      const send = XMLHttpRequest.prototype.send;
      XMLHttpRequest.prototype.send = function (body) {
        XMLHttpRequest.prototype.send = send;
        Object.defineProperty(this, 'status', { value: 0 });
        send.call(this, body);
      };
    }`);
    await button(page, 'Import 2 rows').click();
    await toast(page, 'did not answer');
    await button(page, 'Import 2 rows').click();
    await shows(main, 'The import is done.');
    await page.reload();
    await shows(main, 'The import is done. 2 new');
    expect(await ok(type.get('?sort=price'))).toMatchObject([
      { data: { title: '<b>Lampe', price: 1.234 } },
      { data: { price: 2.5 } },
    ]);

    await page.goto(`/content/entries/${type.name}?q=tasse`);
    await button(page, 'Export entries').click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download CSV').click(),
    ]);
    const lines = (await text(await download.createReadStream())).trim().split('\r\n');
    expect(lines).toEqual([
      'id,title,price,created_at,updated_at',
      expect.stringContaining(",'=Tasse,2.5,"),
    ]);
  });
});
