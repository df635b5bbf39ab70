import { beforeAll, describe, expect, it } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { file, picture, stored } from '../media/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import {
  button,
  confirm,
  errorAt,
  field,
  holds,
  link,
  row,
  shows,
  toast,
  useBrowser,
} from './browser.js';
import { flawsOf } from './looks.js';

const STORIES = '/api/v1/content/story';
const LOCALES = '/api/admin/localization/locales';
const of = (name: string, field_type: string, more = {}) => ({ name, field_type, ...more });
const quote = (text: string, more = {}) => ({ _type: 'quote', text, ...more });

const paste = (editor: Locator, html: string) =>
  editor.evaluate((element, markup) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/html', markup);
    element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
  }, html);

/** Types at the end of the editor's paragraph that has this text. */
async function append(editor: Locator, paragraph: string, text: string) {
  await editor.getByText(paragraph).click();
  await editor.page().keyboard.press('End');
  await editor.page().keyboard.type(text);
}

describe('writing pages in the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  const get = (path: string) => ok(suite.root.get(path));
  const post = (path: string, body: object) => ok(suite.root.post(path, body));
  const put = (path: string, body: object) => ok(suite.root.put(path, body));
  const open = (path: string) => browser.signedIn(suite.cms.adminUrl, path);

  beforeAll(async () => {
    await put(LOCALES, { enabled_locales: ['en', 'fr'] });
    await post('/api/admin/components', {
      name: 'quote',
      fields: [of('text', 'text', { required: true }), of('year', 'integer')],
    });
    await post('/api/admin/components', {
      name: 'gallery',
      fields: [of('pictures', 'media', { multiple: true, accept: ['image/*'] })],
    });
    await post('/api/admin/schemas', {
      name: 'story',
      display_name: 'Stories',
      with_draft_publish: true,
      public_read: true,
      fields: [
        of('title', 'text', { required: true, localized: true, label: 'Headline' }),
        of('slug', 'uid', { from: 'title', required: true, unique: true }),
        of('body', 'rich_text', { format: 'html', localized: true }),
        of('notes', 'rich_text', { format: 'markdown', help: 'For the printed edition.' }),
        of('sections', 'blocks', { components: ['quote', 'gallery'], localized: true }),
        of('keywords', 'text', { multiple: true }),
      ],
    });
    await stored(suite.root, file('harbour.png', await picture(90, 60).png().toBuffer()));
    await stored(suite.root, file('minutes.txt', 'Minutes'));
  });

  async function openStory(data: object, search = '') {
    const { id } = await post(STORIES, { data: { title: 'A story', ...data } });
    const page = await open(`/content/entries/story/${id}${search}`);
    return { page, path: `${STORIES}/${id}` };
  }
  async function saveDraft(page: Page) {
    await button(page, 'Save draft').click();
    await page.getByText('unsaved change').waitFor({ state: 'detached' });
  }

  it('formats, pastes and adds a picture, and says at publishing that the picture is private', async () => {
    const scripts: string[] = [];
    const page = await open('/content/entries/story');
    page.on('request', (request) => scripts.push(request.url()));
    await page.reload();
    await page.getByText('No entries yet').waitFor();
    expect(scripts.join()).not.toMatch(/assets\/editor-/);
    await link(page, 'New entry').click();
    await field(page, 'Headline').fill('Fish & ships');
    const [body, tools] = [field(page, 'Body'), field(page, 'Format Body')];
    await body.click();
    expect(scripts.join()).toMatch(/assets\/editor-/);

    await button(tools, 'Heading').click();
    await page.keyboard.type('Arrivals\n');
    await paste(
      body,
      `<style>p{color:red}</style><p style="mso-list:l0 level1"><span style="mso-list:Ignore">·</span><span style="font-weight:700">Cod</span></p>`,
    );
    await page.keyboard.type('\n\n> Quoted\n\n```\na < b\n\n\n');
    await button(tools, 'Link').click();
    await field(page, 'Address').fill('javascript:alert(1)');
    await page.keyboard.press('Enter');
    expect(await errorAt(field(page, 'Address'))).toContain('Enter a web address');
    await field(page, 'Address').fill('example.com/tides');
    await page.keyboard.press('Enter');
    await body.and(page.locator(':focus')).waitFor();
    await page.keyboard.press('Enter');
    await button(tools, 'Picture').click();
    expect(await page.getByTitle('minutes.txt').isDisabled()).toBe(true);
    await page.getByTitle('harbour.png').click();
    await body.locator('img[src^="blob:"]').click();
    await button(tools, 'Describe picture').click();
    await field(page, 'Description').fill('The "old" harbour');
    await page.keyboard.press('Enter');
    await body.and(page.locator(':focus')).waitFor();
    await page.keyboard.press('Control+End');
    await button(tools, 'Table').click();
    await page.keyboard.type('Port');
    for (const name of ['Add row', 'Delete table', 'Undo']) await button(tools, name).click();
    await button(page, 'Save draft').click();

    await page.getByRole('region', { name: 'Details' }).waitFor();
    const path = `${STORIES}/${page.url().split('/').pop()}`;
    const { data } = await get(path);
    expect(data.slug).toMatch(/^fish-.*ships$/);
    expect(data.body).toMatch(
      new RegExp(
        '^<h2>Arrivals</h2><ul><li><strong>Cod</strong></li></ul><blockquote><p>Quoted</p></blockquote>' +
          '<pre><code>a &lt; b</code></pre><p><a href="https://example.com/tides">example.com/tides</a></p>' +
          '<p><img src="/api/v1/media/[^"]+/harbour.png" alt="The &quot;old&quot; harbour" /></p>' +
          '<table><thead><tr><th>Port</th>.*</table>$',
      ),
    );
    await body.locator('img[src^="blob:"]').waitFor();
    expect(await flawsOf(page, 'rich-text')).toEqual([]);

    await button(page, 'Publish').click();
    await shows(page.getByRole('alertdialog'), 'can’t see harbour.png');
    await button(page, 'Don’t publish').click();
    await toast(page, 'not published');
    expect((await get(path)).data._status).toBe('draft');
    await button(page, 'Publish').click();
    await button(page, 'Make public and publish').click();
    await toast(page, 'Entry published');
    expect((await suite.cms.anonymous.get(/src="([^"]+)"/.exec(data.body)![1]!)).status).toBe(200);
  }, 120_000);

  it('leaves untouched paragraphs as they were spelled, in HTML and in Markdown', async () => {
    const html = '<p><b>Bold</b><br />line</p>\n<ol start="3"><li><p>Third</p></li></ol>\n';
    const markdown =
      'Title\n=====\n\n* __one__\n* two\n\n| a | b |\n|--:|---|\n| 1 | 2 |\n\n![A map](/map.png)\n\n';
    const { page, path } = await openStory({
      body: `${html}<p>Last</p>`,
      notes: `${markdown}Final`,
    });
    await field(page, 'Notes').getByRole('heading', { name: 'Title' }).click();
    expect(await page.getByText('unsaved change').count()).toBe(0);
    await append(field(page, 'Body'), 'Last', ' word');
    await append(field(page, 'Notes'), 'Final', ' **say**\n');
    await paste(field(page, 'Notes'), '<p>1984. A year</p><p># of boats</p>');
    await saveDraft(page);
    expect((await get(`${path}/draft`)).data).toMatchObject({
      body: `${html}<p>Last word</p>`,
      notes: `${markdown}Final **say**\n\n1984\\. A year\n\n\\# of boats`,
    });
    await confirm(page, 'Discard draft');
    await shows(field(page, 'Body'), /Third Last ?$/);
  });

  it('opens markup that it cannot show as source, and runs none of it', async () => {
    const body = '<p>H<sub>2</sub>O</p>';
    const notes = 'Text <img src=x onerror="console.error(1)">';
    const { page } = await openStory({ body, notes });
    await holds(field(page, 'Body'), body);
    await holds(field(page, 'Notes'), notes);

    const unsupported = {
      Body: [
        '<script>console.error(1)</script>',
        '<p><img src="/a.png" onerror="console.error(1)"></p>',
        '<p><a href="javascript:console.error(1)">a</a></p>',
        '<iframe srcdoc="<script>console.error(1)</script>" src="/"></iframe>',
        '<p style="text-align:center">a</p>',
        '<p lang="fr">a</p><!-- note -->',
        '<table><caption>a</caption><tr><td>b</td></tr></table>',
      ],
      Notes: ['A[^1]\n\n[^1]: note', '- [x] done', '---\ntitle: a\n---\n\nText'],
    };
    for (const [label, texts] of Object.entries(unsupported)) {
      for (const text of texts) {
        await field(page, label).fill(text);
        await page
          .locator('.editor', { has: field(page, label) })
          .getByRole('button')
          .click();
        expect(await field(page, label).inputValue()).toBe(text);
      }
    }
    await field(page, 'Body').fill('<h3>Fine</h3>');
    await button(page, 'Show formatted').first().click();
    await field(page, 'Body').getByRole('heading', { name: 'Fine' }).waitFor();
  });

  it('adds, moves, duplicates, collapses and removes blocks, and shows errors at their places', async () => {
    browser.expectFailures(422);
    const { page, path } = await openStory({ sections: [quote('First')] });
    await button(page, 'Add Quote').click();
    await page.keyboard.type('Second');
    await button(page, 'Move Quote 2 up').press('Enter');
    await page.locator('[aria-label="Move Quote 1 up"]:focus').waitFor();
    await button(page, 'Duplicate Quote 2').click();
    await field(field(page, 'Quote 3'), 'Text').fill('');
    await button(page, 'Delete Quote 1').click();
    await button(page, 'Bring it back').click();
    await button(page, 'Add to Keywords').click();
    await page.keyboard.type('sea');
    await field(field(page, 'Quote 2'), 'Year').fill('1.5');
    await button(page, 'Collapse all').click();
    await shows(field(page, 'Sections'), 'Quote Second Quote First');

    await button(page, 'Save draft').click();
    const year = field(field(page, 'Quote 2'), 'Year');
    expect(await errorAt(year)).toBe('Enter a whole number.');
    await year.fill('1 905');
    await button(page, 'Publish').click();
    const missing = field(field(page, 'Quote 3'), 'Text');
    expect(await errorAt(missing.and(page.locator(':focus')))).toBe('This is required.');
    await shows(page.locator('.form-actions'), 'Sections › 3 › Text is required');
    await missing.fill('Third');

    await button(page, 'Add Gallery').click();
    await button(page, 'Add to Pictures').click();
    await button(page, 'Choose Pictures 1').click();
    await page.getByTitle('harbour.png').click();
    expect(await flawsOf(page, 'blocks')).toEqual([]);
    await button(page, 'Collapse all').click();
    await field(page, 'Gallery 4').getByTitle('Drag to move').dragTo(field(page, 'Quote 1'));
    await saveDraft(page);
    expect((await get(`${path}/draft`)).data).toMatchObject({
      keywords: ['sea'],
      sections: [
        { _type: 'gallery', pictures: [expect.any(String)] },
        quote('Second'),
        quote('First', { year: 1905 }),
        quote('Third'),
      ],
    });
  }, 120_000);

  it('merges edits of different paragraphs and blocks, and asks about the one that both changed', async () => {
    const body = (...texts: string[]) => texts.map((text) => `<p>${text}</p>`).join('');
    const rest = ['Four', 'Five', 'Six'];
    const { page, path } = await openStory({
      body: body('One', 'Two', 'Three', ...rest),
      sections: [quote('A'), quote('B')],
    });
    await append(field(page, 'Body'), 'One', ' mine');
    await append(field(page, 'Body'), 'Three', ' mine');
    await button(page, 'Move Quote 1 down').click();
    await put(`${path}/draft`, {
      data: {
        body: body('One', 'Two theirs', 'Three theirs', ...rest),
        sections: [quote('A', { year: 1 }), quote('B')],
      },
    });
    await button(page, 'Publish').click();
    await shows(
      page.locator('.conflict'),
      /^Body › Paragraph 3 Yours Three mine Theirs Three theirs$/,
    );
    expect(await flawsOf(page, 'conflict')).toEqual([]);
    await field(page, 'Yours').check();
    await button(page, 'Continue with these').click();
    await shows(page.getByRole('alert'), 'Someone else has changed Body, Sections');
    await shows(field(page, 'Body'), 'One mine Two theirs Three mine');
    await button(page, 'Publish').click();
    await toast(page, 'Entry published');
    expect((await get(path)).data).toMatchObject({
      body: body('One mine', 'Two theirs', 'Three mine', ...rest),
      sections: [quote('B'), quote('A', { year: 1 })],
    });

    await button(page, 'View').first().click();
    await shows(
      page.getByRole('dialog'),
      /This revision One Today One mine .*3 parts as they are today/,
    );
    expect(await flawsOf(page, 'revision')).toEqual([]);
  }, 120_000);

  it('translates beside the source, publishes the translation alone, and marks it outdated', async () => {
    const { page, path } = await openStory({
      title: 'Tides',
      body: '<p>High water</p>',
      sections: [quote('Ebb')],
    });
    const inFrench = async () => (await ok(suite.cms.anonymous.get(`${path}?locale=fr`))).data;
    await field(page, 'Language').selectOption('French');
    await holds(field(page, 'Headline in English'), 'Tides');
    await holds(field(page, 'Headline'), '');
    await field(page, 'Headline').fill('Marées');
    await button(page, 'Copy Sections to the translation').click();
    await field(field(page, 'Sections'), 'Text').fill('Reflux');
    await saveDraft(page);
    expect((await inFrench()).title).toBe('Tides');
    await button(page, 'Publish').click();
    await toast(page, 'Translation published');
    expect(await inFrench()).toMatchObject({
      title: 'Marées',
      body: '<p>High water</p>',
      sections: [quote('Reflux')],
    });

    await put(path, { data: { title: 'Spring tides' } });
    await page.goto('/content/entries/story?locale=fr');
    await shows(row(page, 'Marées'), 'fr: outdated');
    await link(page, 'Marées').click();
    await shows(page.locator('form'), 'Outdated');
    await field(page, 'Body in English').waitFor();
    expect(await flawsOf(page, 'translation')).toEqual([]);
    await button(page, 'Mark as up to date').click();
    await toast(page, 'Marked as up to date');
    await button(page, 'Publish').click();
    await shows(page.getByRole('region', { name: 'Translations' }), 'French Published');

    browser.expectFailures(409);
    await link(page, 'Locales').click();
    await field(page, 'Enabled locales').fill('en; de_at');
    await button(page, 'Save changes').click();
    await button(page, 'Keep editing').click();
    expect((await inFrench()).title).toBe('Marées');
    await field(page, 'Enabled locales').fill('en; de_at fr');
    await button(page, 'Save changes').click();
    await holds(field(page, 'Enabled locales'), 'en, de-AT, fr');
    await page.goBack();
    await confirm(page, 'Delete translation');
    await holds(field(page, 'Headline'), '');
    expect((await inFrench()).title).toBe('Spring tides');
  }, 120_000);

  it('duplicates an entry, and publishes, unpublishes and deletes several at once', async () => {
    browser.expectFailures(422);
    const draft = (data: object) => post(STORIES, { data: { _status: 'draft', ...data } });
    await draft({ title: 'Bulk whole', sections: [quote('Kept')] });
    await draft({ title: 'Bulk unfinished', sections: [{ _type: 'quote' }] });
    const list = '/content/entries/story?q=bulk';
    const live = async () =>
      (await get(`${STORIES}?q=bulk&sort=slug`)).map(({ data }: any) => [
        data.slug,
        data.sections[0].text,
      ]);
    const page = await open(list);
    await link(page, 'Duplicate Bulk whole').click();
    await holds(field(page, 'Text'), 'Kept');
    await button(page, 'Save draft').click();
    await toast(page, 'Entry created');

    await page.goto(list);
    await field(page, 'Select all on this page').check();
    expect(await flawsOf(page, 'selection')).toEqual([]);
    await confirm(page, 'Publish 3 entries', 'Publish');
    await shows(
      page.getByRole('dialog'),
      /2 entries published, and 1 not .*Bulk unfinished Sections › 1 › Text is required/,
    );
    expect(await live()).toEqual([
      ['bulk-whole', 'Kept'],
      ['bulk-whole-2', 'Kept'],
    ]);
    await button(page, 'Close').click();
    await field(page, 'Select all on this page').check();
    await confirm(page, 'Unpublish 3 entries', 'Unpublish');
    expect(await live()).toEqual([]);
    await field(page, 'Select all on this page').check();
    await confirm(page, 'Delete 3 entries', 'Delete');
    await page.getByText('No entry matches').waitFor();
  }, 120_000);

  it('models a component, a single type and the other side of a relation', async () => {
    const page = await open('/content/components/new');
    const addField = async (at: number, name: string, type: string) => {
      await button(page, 'Add field').click();
      const group = field(page, `Field ${at}`);
      await field(group, 'Name').fill(name);
      await field(group, 'Type').selectOption(type);
      return group;
    };
    await field(page, 'API name').fill('seo');
    const images = await addField(2, 'images', 'media');
    for (const label of ['List', 'Pictures']) await field(images, label).check();
    await button(page, 'Create component').click();
    await toast(page, 'Component saved');
    expect((await get('/api/admin/components/seo')).fields[1]).toMatchObject({
      multiple: true,
      accept: ['image/*'],
    });

    await page.goto('/content/types/new');
    await field(page, 'API name').fill('home');
    await page.getByRole('checkbox', { name: /^Single/ }).check();
    await field(page, 'Label').fill('Greeting');
    await field(page, 'Localized').check();
    await field(await addField(2, 'seo', 'component'), 'Component').selectOption('seo');
    await field(await addField(3, 'rows', 'blocks'), 'quote').check();
    await field(await addField(4, 'slug', 'uid'), 'Made from').selectOption('title');
    await addField(5, 'intro', 'rich_text');
    await field(await addField(6, 'parent', 'relation'), 'Related type').selectOption('home');
    const reverse = await addField(7, 'children', 'relation');
    await field(reverse, 'Related type').selectOption('home');
    await field(reverse, 'Links to').selectOption('has_many');
    await field(reverse, 'By their field').selectOption('parent');
    await button(page, 'Create content type').click();
    await toast(page, 'Content type saved');
    expect(await get('/api/admin/schemas/home')).toMatchObject({
      single: true,
      fields: [
        { label: 'Greeting', localized: true },
        { component: 'seo' },
        { components: ['quote'] },
        { from: 'title' },
        { format: 'html' },
        { relation_type: 'belongs_to' },
        { relation_type: 'has_many', via: 'parent' },
      ],
    });

    const { id } = await put('/api/v1/content/home/single', { data: { title: 'Welcome' } });
    await put('/api/v1/content/home/single', { data: { parent: id } });
    await page.goto('/content/entries/home');
    await link(field(page, 'Children'), 'Welcome').waitFor();
    await button(page, 'Add Seo').click();
    await field(field(page, 'Seo'), 'Title').fill('Found');
    await button(page, 'Save changes').click();
    await eventually(async () =>
      expect((await get('/api/v1/content/home/single')).data.seo.title).toBe('Found'),
    );
  }, 120_000);
});
