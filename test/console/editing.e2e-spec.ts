import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { button, confirm, errorAt, field, link, loseNextAnswer, row } from './browser.js';
import { holds, holdWrites, seriousAxeFindings, shows, toast, useBrowser } from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

const SCHEMAS = '/api/admin/schemas';
const NAME = { name: 'name', field_type: 'text', required: true };

describe("an editor's work in the console", () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  let sample: Awaited<ReturnType<typeof addSampleContent>>;

  beforeAll(async () => {
    sample = await addSampleContent(suite.root);
  });

  const open = (path: string, email?: string) =>
    browser.signedIn(suite.cms.adminUrl, path, { email, timezoneId: 'Asia/Tokyo' });
  const get = (path: string) => ok(suite.root.get(path));
  const post = (path: string, body: object) => ok(suite.root.post(path, body));
  const details = (page: Page) => page.getByRole('region', { name: 'Details' });
  const lists = (page: Page, titles: string[]) =>
    eventually(async () =>
      expect(await page.locator('tbody td:first-child').allInnerTexts()).toEqual(titles),
    );
  async function openPost(data: object) {
    const { id } = await post(POSTS, { data });
    return { path: `${POSTS}/${id}`, page: await open(`/content/entries/post/${id}`) };
  }
  async function search(page: Page, words: string) {
    await field(page, 'Search entries').fill(words);
    await page.keyboard.press('Enter');
  }

  it('searches, sorts and filters a list, and keeps all that in the URL', async () => {
    const tags = [sample.tags[1].id];
    await post(`${POSTS}/bulk`, {
      items: [
        { title: 'A quiet zeppelin', minutes: 9, tags },
        { title: 'Café notes', body: 'Seen from a Zeppelin', minutes: 30, _status: 'draft' },
        { title: 'Zeppelins ahoy', minutes: 10, tags },
      ],
    });
    const page = await open('/content/entries/post');
    await search(page, 'zepp');
    await shows(field(page, 'Pages'), '1–3 of 3');
    await shows(row(page, 'Café notes'), 'Draft');
    await button(page, 'Minutes').click();
    await lists(page, ['A quiet zeppelin', 'Zeppelins ahoy', 'Café notes']);
    // On a phone the rows are cards, and still sort.
    await page.setViewportSize({ width: 375, height: 740 });
    await button(page, 'Minutes').click();
    await lists(page, ['Café notes', 'Zeppelins ahoy', 'A quiet zeppelin']);

    await button(page, 'Add filter').click();
    await field(page, 'Field').selectOption('Minutes');
    await field(page, 'Condition').selectOption('is at least');
    await field(page, 'Value').fill(' 10 ');
    await button(page, 'Apply filter').click();
    await lists(page, ['Café notes', 'Zeppelins ahoy']);
    await button(page, 'Add filter').click();
    await field(page, 'Field').selectOption('Tags');
    await button(page, 'Choose Value').click();
    await button(page, 'Payments').click();
    await button(page, 'Apply filter').click();
    await page.reload();
    await lists(page, ['Zeppelins ahoy']);
    await shows(field(page, 'Filters'), 'Minutes is at least 10 Tags include Payments');
    expect(await seriousAxeFindings(page)).toEqual([]);
    await button(page, 'Remove the filter Minutes is at least').click();
    await lists(page, ['Zeppelins ahoy', 'A quiet zeppelin']);
  });

  it('finds a draft by one word in a picker', async () => {
    const related = {
      name: 'post',
      field_type: 'relation',
      relation_type: 'belongs_to',
      relation_to: 'post',
    };
    await post(SCHEMAS, { name: 'teaser', fields: [related] });
    await post(POSTS, { data: { title: 'The unfinished symphony', _status: 'draft' } });
    const page = await open('/content/entries/teaser/new');
    await button(page, 'Choose Post').click();
    await search(page, 'SYMPHONY');
    await shows(field(page, 'Pages'), '1–1 of 1');
    await button(page, 'The unfinished symphony Draft').click();
    await link(page, 'The unfinished symphony (draft)').waitFor();
  });

  it('marks unsaved edits, and publishes what is on screen, once', async () => {
    const { page, path } = await openPost({ title: 'Old text', _status: 'draft' });
    await field(page, 'Title').fill('New text');
    await shows(page.locator('form'), /Title Unsaved.*1 unsaved change/);
    await button(page, 'Publish').click();
    await toast(page, 'Entry published');
    const published = await get(path);
    expect(published.data).toMatchObject({ title: 'New text', _status: 'published' });
    await button(page, 'Publish').click();
    await toast(page, 'Everything is published');
    expect(await get(path)).toEqual(published);
    expect(await page.getByText('unsaved').count()).toBe(0);

    await confirm(page, 'Unpublish');
    await shows(details(page), 'Status Draft');
  });

  it('keeps a draft beside the live entry, schedules it, and discards it', async () => {
    const { page, path } = await openPost({ title: 'Winter prices' });
    await field(page, 'Title').fill('Spring prices');
    await button(page, 'Save draft').click();
    await toast(page, 'Draft saved');
    await shows(details(page), 'Status Published Draft changes');
    await shows(page.locator('form'), 'Title Not published');

    await field(page, 'Minutes').fill('3');
    await button(page, 'Schedule').click();
    await field(page, 'Publish at').fill('2001-01-01T09:00');
    await button(page, 'Save and schedule').click();
    expect(await errorAt(field(page, 'Publish at'))).toBe('This time has passed.');
    await field(page, 'Publish at').fill('2099-03-01T09:00');
    await button(page, 'Save and schedule').click();
    await shows(page.getByRole('main'), 'Scheduled for Mar 1, 2099, 9:00');
    expect(await get(path)).toMatchObject({
      publish_at: '2099-03-01T00:00:00.000Z',
      data: { title: 'Winter prices' },
    });
    expect((await get(`${path}/draft`)).data).toMatchObject({ title: 'Spring prices', minutes: 3 });
    expect(await seriousAxeFindings(page)).toEqual([]);

    await button(page, 'Cancel schedule').click();
    await toast(page, 'Schedule cancelled');
    await confirm(page, 'Discard draft');
    await holds(field(page, 'Title'), 'Winter prices');
    expect(await get(path)).toMatchObject({ has_draft: false, publish_at: null });
  });

  it('takes no schedule while a save is under way, which would drop it', async () => {
    const { page } = await openPost({ title: 'Slow' });
    const gate = await holdWrites(page, '**/draft');
    await field(page, 'Title').fill('Slower');
    await button(page, 'Save draft').click();
    await gate.reached;
    const isEnabled = () => button(page, 'Schedule').isEnabled();
    await eventually(async () => expect(await isEnabled()).toBe(false));
    gate.open();
    await eventually(async () => expect(await isEnabled()).toBe(true));
  });

  it("shows a revision's links by name, and asks before it replaces unsaved edits", async () => {
    const links = { author: sample.author.id, tags: [sample.tags[0].id] };
    const { id } = await post(POSTS, { data: { title: 'Original', ...links } });
    const path = `${POSTS}/${id}`;
    await ok(suite.root.put(path, { data: { title: 'Second', author: null, tags: [] } }));
    await ok(suite.root.put(`${path}/draft`, { data: { minutes: 7 } }));
    const publish_at = '2099-03-01T00:00:00.000Z';
    await ok(suite.root.put(`${path}/publish`, { publish_at }));
    const page = await open(`/content/entries/post/${id}`);
    await field(page, 'Body').fill('Unsaved');
    await button(page, 'View').click();
    await shows(
      page.getByRole('dialog'),
      /Author Editorial team Tags Releases.*The schedule stays/,
    );
    expect(await seriousAxeFindings(page)).toEqual([]);
    await button(page, 'Restore this revision').click();
    await button(page, 'Discard and restore').click();
    await toast(page, 'Revision restored');
    await page.getByRole('heading', { name: 'Original' }).waitFor();
    for (const label of ['Body', 'Minutes']) await holds(field(page, label), '');
    await button(page, 'Remove Releases').waitFor();
    expect(await get(path)).toMatchObject({ publish_at, data: { title: 'Second' } });
  });

  it('restores the chosen fields, and by default not one that was counted down', async () => {
    const fields = [
      NAME,
      { name: 'note', field_type: 'text' },
      { name: 'stock', field_type: 'number' },
    ];
    await post(SCHEMAS, { name: 'product', fields });
    const { id } = await post('/api/v1/content/product', { data: { name: 'Lamp', stock: 5 } });
    const path = `/api/v1/content/product/${id}`;
    await ok(suite.root.put(path, { data: { name: 'Light', note: 'Kept' } }));
    await post('/api/v1/batch', {
      operations: [{ op: 'increment', type: 'product', id, data: { stock: -5 } }],
    });
    const page = await open(`/content/entries/product/${id}`);
    await button(page, 'View').last().click();
    await page.getByRole('checkbox', { name: 'Note' }).uncheck();
    await button(page, 'Restore this revision').click();
    await toast(page, 'Revision restored');
    expect((await get(path)).data).toEqual({ name: 'Lamp', note: 'Kept', stock: 0 });
  });

  it('refuses to schedule a taken slug, and says that a draft names an author', async () => {
    browser.expectFailures(409);
    const author = await post('/api/v1/content/author', { data: { name: 'Guest' } });
    const { page, path } = await openPost({ title: 'Twin' });
    await ok(suite.root.put(`${path}/draft`, { data: { author: author.id } }));
    await page.reload();
    await field(page, 'Slug').fill('launch');
    await button(page, 'Schedule').click();
    await field(page, 'Publish at').fill('2099-03-01T09:00');
    await button(page, 'Save and schedule').click();
    expect(await errorAt(field(page, 'Slug'))).toBe('This is already used by another entry.');
    expect((await get(path)).publish_at).toBeNull();

    await page.goto('/content/entries/author');
    await button(page, 'Delete Guest').click();
    await shows(page.getByRole('alertdialog'), 'draft that links to it 1 entry of Posts');
  });

  it('restores a whole delete or one entry of it, erases one and empties the bin', async () => {
    browser.expectFailures(409);
    const maker = { field_type: 'relation', relation_type: 'belongs_to', relation_to: 'maker' };
    await post(SCHEMAS, { name: 'maker', with_soft_delete: true, fields: [NAME] });
    await post(SCHEMAS, {
      name: 'part',
      fields: [
        { ...NAME, unique: true },
        { ...maker, name: 'maker', required: true, on_delete: 'cascade' },
      ],
    });
    const add = (type: string, data: object) => post(`/api/v1/content/${type}`, { data });
    const kept = await add('maker', { name: 'Kept' });
    for (const name of ['A', 'B', 'C', 'D']) {
      const { id } = await add('maker', { name });
      await add('part', { name: `Part ${name}`, maker: id });
      await ok(suite.root.delete(`/api/v1/content/maker/${id}`));
    }
    await add('part', { name: 'Part B', maker: kept.id });

    const page = await open('/content/entries/part');
    await button(page, 'Bin').click();
    await button(page, 'Restore Part A').click();
    await lists(page, ['Part D', 'Part C', 'Part B']);
    await page.goto('/content/entries/maker?status=deleted');
    await lists(page, ['D', 'C', 'B']);
    await confirm(page, 'Restore only this one', 'Restore B');
    await confirm(page, 'Erase entry', 'Erase C');
    await lists(page, ['D']);
    await confirm(page, 'Empty the bin');
    await page.getByText('The bin is empty').waitFor();
    expect(await get('/api/v1/content/maker/count')).toEqual({ total: 3 });
  });

  it('proposes restrict, and counts what a delete is refused for or takes with it', async () => {
    await post(SCHEMAS, { name: 'writer', fields: [NAME] });
    const { id } = await post('/api/v1/content/writer', { data: { name: 'Prolific' } });
    const page = await open('/content/types/new');
    await field(page, 'API name').fill('book');
    await field(page, 'Name').fill('writer');
    await field(page, 'Type').selectOption('relation');
    await field(page, 'Related type').selectOption('writer');
    await button(page, 'Create content type').click();
    await toast(page, 'Content type saved');
    await post('/api/v1/content/book/bulk', { items: Array(40).fill({ writer: id }) });

    const askToDelete = async () => {
      await page.goto('/content/entries/writer');
      await button(page, 'Delete Prolific').click();
    };
    const dialog = page.getByRole('alertdialog');
    await page.goto('/content/entries/book');
    await shows(page.locator('tbody tr').first(), 'Prolific');
    await askToDelete();
    await shows(dialog, 'while these require it 40 entries of book');
    expect(await button(dialog, 'Delete entry').isDisabled()).toBe(true);

    await page.goto('/content/types/book/edit');
    await field(page, 'When the linked entry is deleted').selectOption('cascade');
    await button(page, 'Save changes').click();
    await toast(page, 'Content type saved');
    await askToDelete();
    await shows(dialog, 'are deleted with it 40 entries of book');
    await button(dialog, 'Delete entry').click();
    await toast(page, 'Entry deleted');
    expect(await get('/api/v1/content/book/count')).toEqual({ total: 0 });
  });

  it('returns to its page after a delete, and restores from the bin', async () => {
    browser.expectFailures(409);
    const items = Array.from({ length: 152 }, (_, at) => ({ name: `Item ${at + 100}` }));
    await post(SCHEMAS, {
      name: 'item',
      with_soft_delete: true,
      fields: [{ ...NAME, unique: true }],
    });
    await post('/api/v1/content/item/bulk', { items });
    const page = await open('/content/entries/item?sort=name&page=7');
    await link(page, 'Item 250').click();
    await confirm(page, 'Delete entry');
    await shows(field(page, 'Pages'), '151–151 of 151');
    await confirm(page, 'Delete entry', 'Delete Item 251');
    await shows(field(page, 'Pages'), '126–150 of 150');

    await post('/api/v1/content/item', { data: { name: 'Item 251' } });
    await button(page, 'Bin').click();
    await button(page, 'Restore Item 250').click();
    await lists(page, ['Item 251']);
    await button(page, 'Restore Item 251').click();
    await field(page.getByRole('dialog'), 'Name').fill('Item 252');
    await button(page, 'Restore entry').click();
    await page.getByText('The bin is empty').waitFor();
    expect(await get('/api/v1/content/item/count')).toEqual({ total: 153 });
  });

  it('saves the rules and defaults that the builder shows', async () => {
    const page = await open('/content/types/new');
    await field(page, 'API name').fill('survey');
    const oneOf = async (at: number, name: string, type: string, lines: string) => {
      await button(page, 'Add field').click();
      const group = field(page, `Field ${at}`);
      await field(group, 'Name').fill(name);
      await field(group, 'Default').fill('typed as text');
      await field(group, 'Type').selectOption(type);
      await button(group, 'Add rule').click();
      await field(group, 'Rule').selectOption('enum');
      await field(group, 'Values').fill(lines);
      return group;
    };
    await oneOf(2, 'agreed', 'boolean', ' Yes');
    const score = await oneOf(3, 'score', 'number', '1\n \nmany');
    await button(page, 'Create content type').click();
    expect(await errorAt(field(score, 'Values'))).toContain('“many”');
    expect(await errorAt(field(score, 'Default'))).toContain('Enter a number');
    await field(score, 'Values').fill('1\n \n3');
    await field(score, 'Default').fill('');
    await button(page, 'Create content type').click();
    await toast(page, 'Content type saved');
    const [, ...fields] = (await get(`${SCHEMAS}/survey`)).fields;
    expect(fields.map((each: any) => [each.default, each.validation[0].params.values])).toEqual([
      [undefined, [true]],
      [undefined, [1, 3]],
    ]);
  });

  it('makes a type public and a field private, and lifts both', async () => {
    await post(SCHEMAS, { name: 'shop', fields: [NAME, { name: 'cost', field_type: 'number' }] });
    const { id } = await post('/api/v1/content/shop', { data: { name: 'Lamp', cost: 7 } });
    const viewer = await suite.cms.addUser(suite.root, 'viewer');
    const page = await open('/content/types');
    const setBoth = async (on: boolean) => {
      await page.goto('/content/types/shop/edit');
      await page.getByRole('checkbox', { name: /^Public/ }).setChecked(on);
      await field(field(page, 'Field 2'), 'Private').setChecked(on);
      await button(page, 'Save changes').click();
      await toast(page, 'Content type saved');
    };
    const path = `/api/v1/content/shop/${id}`;
    await setBoth(true);
    expect((await ok(suite.cms.anonymous.get(path))).data).toEqual({ name: 'Lamp' });
    const asViewer = await open('/content/entries/shop', viewer.user.email);
    await link(asViewer, 'Lamp').waitFor();
    expect(await asViewer.getByText('Cost').count()).toBe(0);

    await setBoth(false);
    expect((await suite.cms.anonymous.get(path)).status).toBe(401);
    expect((await ok(viewer.get(path))).data.cost).toBe(7);
  });

  it('makes no second API key of a form that is edited after a lost answer', async () => {
    browser.expectFailures('net::ERR_CONNECTION_RESET');
    const page = await open('/access/api-keys');
    await button(page, 'New API key').click();
    await field(page, 'Name').fill('Site');
    await loseNextAnswer(page, '**/api/admin/api-keys');
    await button(page, 'Create API key').click();
    await page.getByText('The server did not answer').waitFor();
    await field(page, 'Name').fill('Website');
    await button(page, 'Create API key').click();
    await button(page, 'Keep only that one').click();
    await page.getByRole('dialog', { name: 'The API key of Site' }).waitFor();
    expect((await get('/api/admin/api-keys')).data).toMatchObject([{ name: 'Site' }]);
  });

  it('resolves a conflict with the keyboard alone', async () => {
    const { page, path } = await openPost({ title: 'Contested' });
    await field(page, 'Title').fill('Mine');
    await ok(suite.root.put(path, { data: { title: 'Theirs' } }));
    await page.keyboard.press('Enter');
    await page.locator('.dialog input:focus').waitFor();
    expect(await seriousAxeFindings(page)).toEqual([]);
    for (const key of ['Space', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await toast(page, 'Draft saved');
    expect((await get(`${path}/draft`)).data.title).toBe('Mine');
    await page.locator('[name=field_title]:focus').waitFor();
  });
});
