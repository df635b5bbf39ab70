import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { onPlainHttp } from '../support/chromium.js';
import { button, errorAt, field, holds, holdWrites, link, shows, useBrowser } from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

const NEW_POST = '/content/entries/post/new';
const CREATE_ROUTE = '**/api/admin/entries/post';

describe("the console's own creates, on a plain-http origin", () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  const postsTitled = (title: string) =>
    ok(suite.root.get(`${POSTS}?filters[title]=${encodeURIComponent(title)}`));

  beforeAll(() => addSampleContent(suite.root));

  async function openForm(title: string) {
    const page = await browser.signedIn(onPlainHttp(suite.cms.adminUrl), NEW_POST);
    expect(await page.evaluate('isSecureContext')).toBe(false);
    const keys: string[] = [];
    page.on('request', (request) => {
      if (request.method() === 'POST') keys.push(request.headers()['idempotency-key']!);
    });
    await field(page, 'Title').fill(title);
    const created = () => page.getByRole('heading', { name: title }).waitFor();
    return { page, keys, created, submit: button(page, 'Publish') };
  }

  it('makes one record of a double click, and another of the same form sent anew', async () => {
    const { page, keys, created, submit } = await openForm('Twice');
    await submit.dblclick({ delay: 60 });
    await created();
    expect(await postsTitled('Twice')).toHaveLength(1);

    await page.goto(NEW_POST);
    expect(await field(page, 'Title').inputValue()).toBe('');
    await field(page, 'Title').fill('Twice');
    await submit.click();
    await created();
    expect(await postsTitled('Twice')).toHaveLength(2);
    expect(new Set(keys).size).toBe(2);
  });

  it('makes one record when the answer is lost, even across a reload', async () => {
    browser.expectFailures('net::ERR_CONNECTION_RESET');
    const { page, keys, created, submit } = await openForm('Lost');
    await page.route(
      CREATE_ROUTE,
      async (route) => {
        await route.fetch({ url: `${suite.cms.adminUrl}/api/admin/entries/post` });
        await route.abort('connectionreset');
      },
      { times: 1 },
    );
    await submit.click();
    await shows(page.getByRole('alert'), 'The server did not answer');
    expect(await postsTitled('Lost')).toHaveLength(1);

    await page.reload();
    await submit.click();
    await created();
    expect(await postsTitled('Lost')).toHaveLength(1);
    expect(keys).toEqual([expect.stringMatching(/^console-/), keys[0]]);
  });

  it('shows refusals at their fields, and lets the corrected form through', async () => {
    browser.expectFailures(409, 422);
    const { page, keys, created, submit } = await openForm('Corrected');
    await field(page, 'Meta').fill('{');
    await submit.click();
    expect(await errorAt(field(page, 'Meta'))).toBe('This is not valid JSON.');

    await field(page, 'Meta').fill('[9007199254740993]');
    await field(page, 'Minutes').fill('9007199254740993');
    await submit.click();
    for (const label of ['Meta', 'Minutes']) {
      await shows(field(page, label).locator('..'), 'would not be kept as written');
    }

    await field(page, 'Meta').fill('{}');
    await field(page, 'Due').pressSequentially('12');
    await submit.click();
    expect(await errorAt(field(page, 'Due'))).toBe('Finish this, or clear it.');

    await field(page, 'Due').fill('2030-12-01');
    await field(page, 'Minutes').fill('600');
    await submit.click();
    expect(await errorAt(field(page, 'Minutes'))).toMatch(/60/);

    await field(page, 'Minutes').fill('6');
    await field(page, 'Slug').fill('launch');
    await submit.click();
    expect(await errorAt(field(page, 'Slug'))).toBe('This is already used by another entry.');

    await field(page, 'Slug').fill('corrected');
    await submit.click();
    await created();
    expect(new Set(keys).size).toBe(3);
  });

  it('lets the same form through once the cause of its refusal is gone', async () => {
    browser.expectFailures(409);
    const rival = await ok(suite.root.post(POSTS, { data: { title: 'Rival', slug: 'wanted' } }));
    const { page, created, submit } = await openForm('Patient');
    await field(page, 'Slug').fill('wanted');
    await submit.click();
    await errorAt(field(page, 'Slug'));
    await ok(suite.root.delete(`${POSTS}/${rival.id}`));
    await submit.click();
    await created();
    expect(await postsTitled('Patient')).toHaveLength(1);
  });

  it('keeps what was typed across navigation, until it is discarded', async () => {
    const { page } = await openForm('Unfinished');
    await link(page, 'Users').click();
    await page.getByRole('heading', { name: 'Users' }).waitFor();
    await page.goBack();
    expect(await field(page, 'Title').inputValue()).toBe('Unfinished');
    await button(page, 'Discard').click();
    await button(page, 'Discard changes').click();
    await holds(field(page, 'Title'), '');
    await page.reload();
    expect(await field(page, 'Title').inputValue()).toBe('');
  });

  it('keeps what is typed during a slow create with that entry', async () => {
    const { page, created, submit } = await openForm('Slow');
    const gate = await holdWrites(page, CREATE_ROUTE);
    await submit.click();
    await gate.reached;
    await field(page, 'Body').fill('Typed meanwhile');
    gate.open();
    await created();
    await shows(page.locator('form'), '1 unsaved change');
    expect(await field(page, 'Body').inputValue()).toBe('Typed meanwhile');
    await page.goto(NEW_POST);
    expect(await field(page, 'Body').inputValue()).toBe('');
  });

  it('starts a new line with Shift+Enter, and saves nothing', async () => {
    const { page, keys } = await openForm('Half');
    await field(page, 'Slug').press('Shift+Enter');
    await field(page, 'Title').press('End');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('a sentence');
    expect(await field(page, 'Title').inputValue()).toBe('Half\na sentence');
    expect(keys).toEqual([]);
  });

  it("takes a decimal comma, and tells of a deleted link in an editor's words", async () => {
    browser.expectFailures(422);
    const { id } = await ok(suite.root.post('/api/v1/content/author', { data: { name: 'Gone' } }));
    const page = await browser.signedIn(suite.cms.adminUrl, NEW_POST, { locale: 'fr-FR' });
    await field(page, 'Title').fill('Prix');
    await field(page, 'Minutes').fill('19,90');
    await button(page, 'Choose Author').click();
    await button(page, 'Gone').click();
    await link(page, 'Gone').waitFor();
    await ok(suite.root.delete(`/api/v1/content/author/${id}`));
    browser.expectFailures(404);
    await button(page, 'Publish').click();
    expect(await errorAt(button(page, 'Choose Author'))).toBe(
      'This links to a deleted entry. Remove that link.',
    );
    await page.getByRole('button', { name: /^Remove / }).click();
    await button(page, 'Publish').click();
    await page.getByRole('heading', { name: 'Prix' }).waitFor();
    expect(await postsTitled('Prix')).toMatchObject([{ data: { minutes: 19.9 } }]);
  });

  it('shows a new API key after a double click, and copies it', async () => {
    const page = await browser.signedIn(onPlainHttp(suite.cms.adminUrl), '/access/api-keys');
    await button(page, 'New API key').dblclick();
    await field(page, 'Name').fill('Website');
    await button(page, 'Create API key').dblclick({ delay: 100 });
    const rawKey = await field(page, 'API key').innerText();
    await button(page, 'Copy API key').click();
    await button(page, 'Done').click();
    expect((await ok(suite.root.get('/api/admin/api-keys'))).total_count).toBe(1);

    await button(page, 'New API key').click();
    await field(page, 'Name').press('ControlOrMeta+V');
    expect(await field(page, 'Name').inputValue()).toBe(rawKey);
  });
});
