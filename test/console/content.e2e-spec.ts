import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { button, confirm, errorAt, field, holds, link, row, shows, useBrowser } from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

describe('content in the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  const open = (path: string) =>
    browser.signedIn(suite.cms.adminUrl, path, { timezoneId: 'Asia/Tokyo' });
  const definitionOf = (name: string) => ok(suite.root.get(`/api/admin/schemas/${name}`));
  let sample: Awaited<ReturnType<typeof addSampleContent>>;

  beforeAll(async () => {
    sample = await addSampleContent(suite.root);
  });

  it('builds a content type, and deletes it', async () => {
    browser.expectFailures(422);
    const page = await open('/content/types/new');
    const submit = button(page, 'Create content type');
    await field(page, 'API name').fill('post');
    await submit.click();
    expect(await errorAt(field(page, 'API name'))).toContain('already exists');
    await field(page, 'API name').fill('product');

    await button(page, 'Add field').click();
    const price = field(page, 'Field 2');
    await field(price, 'Name').fill('price');
    await field(price, 'Type').selectOption('number');
    await field(price, 'Default').fill('5');
    await button(price, 'Add rule').click();
    await field(price, 'Rule').selectOption('range');
    await field(price, 'Minimum').fill('9');
    await field(price, 'Maximum').fill('1');
    await submit.click();
    expect(await errorAt(field(price, 'Rule'))).toBe('This has its min above its max.');

    await field(price, 'Minimum').fill('1');
    await field(price, 'Maximum').fill('9');
    await button(price, 'Move up').click();
    await button(page, 'Add field').click();
    await field(field(page, 'Field 3'), 'Name').fill('maker');
    await field(field(page, 'Field 3'), 'Type').selectOption('relation');
    await field(page, 'Related type').selectOption('author');
    await page.reload();
    await submit.click();
    await link(page, 'product').click();
    expect((await definitionOf('product')).fields).toMatchObject([
      { name: 'price', default: 5, validation: [{ rule: 'range', params: { min: 1, max: 9 } }] },
      { name: 'title', required: true },
      { name: 'maker', relation_to: 'author', relation_type: 'belongs_to' },
    ]);

    await button(field(page, 'Field 1'), 'Remove field').click();
    await page.reload();
    await button(page, 'Save changes').click();
    await shows(row(page, 'product'), 'product title, maker');
    await link(page, 'product').click();
    await confirm(page, 'Delete content type');
    expect((await suite.root.get('/api/admin/schemas/product')).status).toBe(404);
  }, 120_000);

  it('saves a content type without changing what was not touched', async () => {
    const { fields } = await definitionOf('post');
    const page = await open('/content/types/post/edit');
    await field(page, 'Display name').fill('Articles');
    await button(page, 'Save changes').click();
    await link(page, 'Articles').waitFor();
    expect((await definitionOf('post')).fields).toEqual(fields);
  });

  it('writes a draft with every type of field, publishes it and deletes it', async () => {
    const page = await open('/content/entries/post/new');
    const typed = {
      Title: 'Everything',
      Slug: 'everything',
      Body: 'One\nTwo',
      Minutes: '2.5',
      Contact: 'desk@example.com',
      Source: 'https://example.com/a',
      Due: '2030-01-31',
      'Live at': '2030-02-01T09:00:30',
      Meta: '{"a":[1]}',
    };
    for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
    await field(page, 'Featured').selectOption('No');
    await button(page, 'Choose Author').click();
    await button(page, 'Editorial team').click();
    await button(page, 'Choose Tags').click();
    await button(page, 'Releases').click();
    await field(page, 'Search entries').fill('Payments');
    await page.keyboard.press('Enter');
    await shows(field(page, 'Pages'), '1–1 of 1');
    for (const name of ['Payments', 'Done']) await button(page, name).click();
    await field(page, 'Title').press('Enter');
    await shows(page.getByRole('region', { name: 'Details' }), 'Status Draft');

    const path = `${POSTS}/${page.url().split('/').pop()}`;
    expect((await ok(suite.root.get(`${path}?populate=tags`))).data).toMatchObject({
      title: 'Everything',
      body: 'One\nTwo',
      section: 'news',
      minutes: 2.5,
      featured: false,
      due: '2030-01-31',
      live_at: '2030-02-01T00:00:30.000Z',
      meta: { a: [1] },
      author_id: sample.author.id,
      tags: [{ name: 'Releases' }, { name: 'Payments' }],
      _status: 'draft',
    });
    expect(await field(page, 'Live at').inputValue()).toBe(typed['Live at']);

    await page.goto('/content/entries/post');
    await button(page, 'Published').click();
    await field(page, 'Search entries').fill('Everything');
    await button(page, 'Search').click();
    await page.getByText('No entry matches').waitFor();
    await button(page, 'Drafts').click();
    await link(page, 'Everything').click();
    await button(page, 'Publish').click();
    await shows(page.getByRole('region', { name: 'Details' }), 'Status Published');
    await confirm(page, 'Delete entry');
    expect((await suite.root.get(path)).status).toBe(404);
  }, 120_000);

  it('saves only what was changed, and restores a revision', async () => {
    const path = `${POSTS}/${sample.post.id}`;
    const page = await open(`/content/entries/post/${sample.post.id}`);
    await field(page, 'Title').fill('Renamed');
    await field(page, 'Minutes').fill('');
    await button(page, 'Remove Releases').click();
    await ok(suite.root.put(path, { data: { body: 'Changed meanwhile' } }));
    await button(page, 'Publish').click();
    await page.getByText('Entry published').waitFor();
    const { data } = await ok(suite.root.get(`${path}?populate=tags`));
    expect(data).toMatchObject({
      title: 'Renamed',
      body: 'Changed meanwhile',
      tags: [{ name: 'Payments' }],
    });
    expect(data.minutes ?? null).toBeNull();
    expect(await field(page, 'Body').inputValue()).toBe('Changed meanwhile');

    await button(page, 'View').last().click();
    await shows(page.getByRole('dialog', { name: 'Revision' }), 'We are live.');
    await button(page, 'Restore this revision').click();
    await page.getByText('Revision restored').waitFor();
    await holds(field(page, 'Title'), 'Launch post');
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });
});
