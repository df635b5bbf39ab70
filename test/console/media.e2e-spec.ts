import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Locator, Page, Route } from 'playwright-core';
import { field as typeField, TestType } from '../content/support.js';
import { holdsPosition, located } from '../media/located-files.js';
import { file, MEDIA, picture, stored } from '../media/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually, Gate } from '../support/waiting.js';
import { button, confirm, errorAt, field, link, seriousAxeFindings } from './browser.js';
import { shows, toast, useBrowser } from './browser.js';

describe('media in the console', () => {
  const suite = useCms('sqlite', { env: { MEDIA_MAX_UPLOAD_BYTES: '100000' } });
  const browser = useBrowser();
  let png: Buffer;
  beforeAll(async () => void (png = await picture(600, 300).png().toBuffer()));

  const open = (path = '/content/media') => browser.signedIn(suite.cms.adminUrl, path);
  const named = async (q: string) => (await ok(suite.root.get(`${MEDIA}?q=${q}`))).data;
  const tile = (page: Page, name: string) => page.getByTitle(name, { exact: true });
  const choose = (page: Page, name: string, buffer = png) =>
    page.locator('input[type=file]').setInputFiles({ name, mimeType: 'image/png', buffer });
  const showsPicture = (within: Locator) =>
    eventually(async () =>
      expect(await within.locator('img').evaluate((image: any) => image.naturalWidth)).toBe(480),
    );

  it('uploads what is chosen or dropped, and shows a private picture', async () => {
    const page = await open();
    await shows(page.locator('#main'), 'No files yet');
    await choose(page, '<b>"chosen".png');
    await showsPicture(tile(page, '<b>"chosen".png'));

    await field(page, 'Make new files public').check();
    const dataTransfer = await page.evaluateHandle(`{
      const transfer = new DataTransfer();
      for (let at = 0; at < 5; at++) transfer.items.add(new File(['text'], 'dropped ' + at));
      transfer;
    }`);
    await page.getByRole('list', { name: 'Files' }).dispatchEvent('drop', { dataTransfer });
    await shows(page.getByRole('group', { name: 'Pages' }), 'of 6');
    expect(await named('dropped')).toMatchObject(Array(5).fill({ public: true, size: 4 }));
    expect(await named('chosen')).toMatchObject([{ public: false }]);
    expect(await seriousAxeFindings(page)).toEqual([]);

    await field(page, 'Search files').fill('CHOSEN');
    await button(page, 'Search').click();
    await shows(page.getByRole('group', { name: 'Pages' }), 'of 1');
  });

  it('lists a file whose upload overtakes the first read of the list', async () => {
    const page = await open('/access/users');
    const gate = new Gate();
    const answerLate = async (route: Route) => {
      const response = await route.fetch();
      await gate.pass();
      await route.fulfill({ response });
    };
    await page.route(`**${MEDIA}?*`, answerLate, { times: 1 });
    await page.goto('/content/media');
    await gate.reached;
    await choose(page, 'early.png');
    await showsPicture(tile(page, 'early.png'));
    gate.open();
    await page.unrouteAll({ behavior: 'wait' });
  });

  it('shows progress, and stores a file once when its answer is lost and it is added again', async () => {
    browser.expectFailures('ERR_FAILED', 413);
    const page = await open();
    const gate = new Gate();
    let key = '';
    // The browser doesn't show a test the bytes of a file, so the test sends the first attempt.
    await page.route(`**${MEDIA}`, async (route) => {
      key = route.request().headers()['idempotency-key']!;
      await gate.pass();
      await route.abort();
    });
    await choose(page, 'lost.png');
    await page.getByRole('progressbar', { name: 'Uploading lost.png' }).waitFor();
    await gate.reached;
    await stored(suite.root.with({ 'idempotency-key': key }), file('lost.png', png));
    gate.open();
    await shows(page.getByRole('list', { name: 'Uploads' }), 'The server did not answer');
    await page.unrouteAll();
    await button(page, 'Retry lost.png').waitFor();
    await field(page, 'Make new files public').check();
    await choose(page, 'lost.png');
    await page.getByRole('list', { name: 'Uploads' }).waitFor({ state: 'detached' });
    expect(await named('lost')).toMatchObject([{ public: true }]);

    const jpeg = await picture(600, 300).jpeg().toBuffer();
    await choose(page, 'cut.jpg', jpeg.subarray(0, jpeg.length / 2));
    await toast(page, 'cut.jpg was stored, but it can’t be shown as a picture');

    await choose(page, 'vast.png', Buffer.alloc(3_000_000));
    await shows(page.getByRole('list', { name: 'Uploads' }), 'larger than 100000 bytes');
    expect(await button(page, 'Retry vast.png').count()).toBe(0);
  });

  it("downloads, changes and deletes a file, and keeps another's change", async () => {
    const { id } = await stored(suite.root, file('été.png', png), ['public', 'true']);
    const page = await open();
    await tile(page, 'été.png').click();
    await showsPicture(page.getByRole('dialog'));
    expect(await seriousAxeFindings(page)).toEqual([]);
    const saved = page.waitForEvent('download');
    await button(page, 'Download original').click();
    expect(readFileSync(await (await saved).path()).equals(png)).toBe(true);

    await ok(suite.root.patch(`${MEDIA}/${id}`, { public: false }));
    await field(page, 'Name').fill('summer.png');
    await field(page, 'Alt text').fill('Red');
    await button(page, 'Save file').click();
    await page.getByRole('dialog', { name: 'été.png' }).waitFor({ state: 'detached' });
    expect(await named('summer')).toMatchObject([{ id, alt_text: 'Red', public: false }]);

    await tile(page, 'summer.png').click();
    // Or the delete could overtake the read of the picture.
    await showsPicture(page.getByRole('dialog'));
    await confirm(page, 'Delete file');
    await tile(page, 'summer.png').waitFor({ state: 'detached' });
    expect(await named('summer')).toEqual([]);
  });

  it("gives an editor a public photo's position, and says why a file can't be public", async () => {
    browser.expectFailures(422);
    const photo = await located().jpeg().toBuffer();
    await stored(suite.root, file('trip.jpg', photo), ['public', 'true']);
    await stored(suite.root, file('trip.avi', 'RIFF\0\0\0\0AVI LIST'));
    const page = await open();
    await tile(page, 'trip.jpg').click();
    const saved = page.waitForEvent('download');
    await button(page, 'Download original').click();
    expect(holdsPosition(readFileSync(await (await saved).path()))).toBe(true);
    await button(page, 'Close').click();

    await tile(page, 'trip.avi').click();
    await page.getByRole('checkbox', { name: /^Public/ }).check();
    await button(page, 'Save file').click();
    await shows(page.getByRole('alert'), "trip.avi can't be public");
  });

  it('lets a viewer look, and change nothing', async () => {
    await stored(suite.root, file('seen.png', png));
    const { user } = await suite.cms.addUser(suite.root, 'viewer');
    const page = await browser.signedIn(suite.cms.adminUrl, '/content/media', user);
    await tile(page, 'seen.png').click();
    await showsPicture(page.getByRole('dialog'));
    expect(await page.getByText(/Upload files|Delete file|Save file/).count()).toBe(0);
  });

  it("uploads and picks a file in an entry's form, previews it and removes it", async () => {
    const type = new TestType(suite.root);
    await ok(type.change([typeField('cover', 'media')]));
    const id = await type.add({});
    const cover = async () => (await ok(suite.root.get(`${type.url}/${id}`))).data.cover;
    const page = await open(`/content/entries/${type.name}/${id}`);
    const save = () => page.getByRole('button', { name: /^Save/ }).click();

    await button(page, 'Choose Cover').click();
    await choose(page, 'cover.png');
    await tile(page, 'cover.png').click();
    await showsPicture(page.locator('.media-picker'));
    expect(await seriousAxeFindings(page)).toEqual([]);
    await save();
    await toast(page, 'Entry saved');
    expect(await cover()).toBe((await named('cover'))[0].id);

    await page.reload();
    await shows(page.locator('.media-picker'), 'cover.png');
    await button(page, 'Remove Cover').click();
    await save();
    await eventually(async () => expect(await cover()).toBeNull());
  });

  it('asks for a required file, offers to make it public, and links to the entry that uses it', async () => {
    browser.expectFailures(409);
    const fields = [typeField('photo', 'media', { required: true })];
    await ok(
      suite.root.post('/api/admin/schemas', {
        name: 'poster',
        public_read: true,
        with_soft_delete: true,
        fields,
      }),
    );
    await stored(suite.root, file('poster.png', png));
    const page = await open('/content/entries/poster/new');
    await button(page, 'Create entry').click();
    expect(await errorAt(page.locator('[aria-label="Choose Photo"]:focus'))).toBe(
      'Photo is required.',
    );
    await page.keyboard.press('Enter');
    await page.locator('[aria-label="Search files"]:focus').waitFor();
    await tile(page, 'poster.png').click();
    await button(page, 'Make public').click();
    await button(page, 'Make public').waitFor({ state: 'detached' });
    await button(page, 'Create entry').click();
    await button(page, 'Delete entry').waitFor();
    const [{ id, data }] = await ok(
      suite.cms.anonymous.get('/api/v1/content/poster?populate=photo'),
    );
    expect(data.photo).toMatchObject({ filename: 'poster.png' });

    await link(page, 'Media').click();
    await tile(page, 'poster.png').click();
    await button(page, 'Delete file').click();
    await button(page.getByRole('alertdialog'), 'Delete file').click();
    await shows(page.getByRole('alert'), 'The file is used by an entry');
    await link(page, 'Open the entry').click();
    await page.waitForURL(`/content/entries/poster/${id}`);

    await confirm(page, 'Delete entry');
    await link(page, 'Media').click();
    await tile(page, 'poster.png').click();
    await button(page, 'Delete file').click();
    await button(page.getByRole('alertdialog'), 'Delete file').click();
    await link(page, 'Open the bin').click();
    await button(page, 'Empty the bin').waitFor();
  });
});
