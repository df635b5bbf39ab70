import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { addRule, captured } from '../capture/support.js';
import { ok } from '../support/api-client.js';
import { startBalancer } from '../support/balancer.js';
import { useCms } from '../support/cms-suite.js';
import { button, confirm, errorAt, field, link, loseNextAnswer } from './browser.js';
import { holds, refocus, shows, toast, useBrowser } from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

const SCHEMAS = '/api/admin/schemas';
const LOST = 'net::ERR_CONNECTION_RESET';
const text = (name: string, more = {}) => ({ name, field_type: 'text', ...more });

const browser = useBrowser();

// No two requests in a row meet the same replica.
describe('conflicts, lost responses and type changes in the console, on two replicas', () => {
  const suite = useCms('postgres');
  let balancer: Awaited<ReturnType<typeof startBalancer>>;
  let sample: Awaited<ReturnType<typeof addSampleContent>>;
  let types = 0;

  beforeAll(async () => {
    const replicas = [suite.cms, await suite.replica()];
    balancer = await startBalancer(replicas.map(({ adminUrl }) => adminUrl));
    sample = await addSampleContent(suite.root);
  }, 300_000);
  afterAll(() => balancer?.stop());

  const open = (path: string) => browser.signedIn(balancer.url, path);
  const get = (path: string) => ok(suite.root.get(path));
  const put = (path: string, data: object) => ok(suite.root.put(path, { data }));
  const define = (name: string, fields: object[], more = {}) =>
    ok(suite.root.post(SCHEMAS, { name, fields, ...more }));

  /** A type of its own, with one entry. */
  async function addNote(data: object = { title: 'First', body: 'Old' }) {
    const name = `note${++types}`;
    await define(name, [text('title', { required: true }), text('body')]);
    const list = `/api/v1/content/${name}`;
    const { id } = await ok(suite.root.post(list, { data }));
    return { name, list, path: `${list}/${id}`, at: `/content/entries/${name}/${id}` };
  }

  const clash = (page: Page, name: string) =>
    page.getByRole('dialog').getByRole('group', { name, exact: true });
  async function choose(page: Page, sides: Record<string, string>) {
    for (const [name, side] of Object.entries(sides)) await field(clash(page, name), side).check();
    await button(page, 'Continue with these').click();
  }
  async function loseSave(page: Page, name: string) {
    browser.expectFailures(LOST);
    await loseNextAnswer(page, '**/api/admin/{entries/**,schemas}');
    await button(page, name).click();
    await page.getByText('The server did not answer').waitFor();
  }

  it('shows both versions of a field that two editors saved, even after a reload', async () => {
    const { path, at } = await addNote();
    const page = await open(at);
    await field(page, 'Title').fill('My title');
    await put(path, { title: 'Their title', body: 'Their body' });
    await page.reload();
    await button(page, 'Save changes').click();
    await shows(clash(page, 'Title'), 'Yours My title Theirs Their title');
    expect(await clash(page, 'Body').count()).toBe(0);

    await button(page, 'Keep editing').click();
    expect((await get(path)).data.title).toBe('Their title');
    await button(page, 'Save changes').click();
    await clash(page, 'Title').waitFor();
    // A third save, while the choice is being made, is not overwritten either.
    browser.expectFailures(412);
    await put(path, { title: 'A third title' });
    await choose(page, { Title: 'Yours' });
    await shows(clash(page, 'Title'), 'Yours My title Theirs A third title');
    await choose(page, { Title: 'Yours' });
    await toast(page, 'Entry saved');
    expect((await get(path)).data).toEqual({ title: 'My title', body: 'Their body' });
  });

  it('lets two editors each add a tag, and publishes nothing unseen', async () => {
    const [releases, payments] = sample.tags;
    const { id } = await ok(suite.root.post(POSTS, { data: { title: 'Tagged' } }));
    const path = `${POSTS}/${id}`;
    const page = await open(`/content/entries/post/${id}`);
    await button(page, 'Choose Tags').click();
    for (const name of ['Releases', 'Done']) await button(page, name).click();
    await put(`${path}/draft`, { tags: [payments.id], body: 'Half written' });
    await button(page, 'Publish').click();
    await shows(clash(page, 'Tags'), 'Yours Releases Theirs Payments Both Payments Releases');
    await choose(page, { Tags: 'Both' });
    await shows(page.getByRole('alert'), 'Someone else has changed Body');
    expect((await get(path)).data.body).toBeUndefined();
    expect(await field(page, 'Body').inputValue()).toBe('Half written');

    await button(page, 'Publish').click();
    await toast(page, 'Entry published');
    expect((await get(`${path}?populate=tags`)).data).toMatchObject({
      body: 'Half written',
      tags: [{ id: payments.id }, { id: releases.id }],
    });
  });

  it('merges the fields of two admins, and asks about the one that both changed', async () => {
    const { name } = await addNote();
    const page = await open(`/content/types/${name}/edit`);
    await field(field(page, 'Field 2'), 'Unique').check();
    await button(page, 'Add field').click();
    await field(field(page, 'Field 3'), 'Name').fill('mine');
    const title = text('title', { required: true });
    await define(name, [text('theirs'), title, text('body', { private: true })], {
      public_read: true,
    });
    await button(page, 'Save changes').click();
    await shows(clash(page, 'Field body'), 'Yours body: Text Unique Theirs body: Text Private');
    await choose(page, { 'Field body': 'Theirs' });
    await toast(page, 'Content type saved');
    expect(await get(`${SCHEMAS}/${name}`)).toMatchObject({
      public_read: true,
      fields: [text('theirs'), title, text('body', { private: true, unique: false }), text('mine')],
    });
  });

  it('asks when another admin has created the same type', async () => {
    const page = await open('/content/types/new');
    await field(page, 'API name').fill('event');
    await define('event', [text('venue')]);
    await button(page, 'Create content type').click();
    await shows(clash(page, 'Field venue'), 'Yours No such field Theirs venue: Text');
    await choose(page, { 'Field title': 'Yours', 'Field venue': 'Theirs' });
    await toast(page, 'Content type saved');
    expect((await get(`${SCHEMAS}/event`)).fields).toMatchObject([text('title'), text('venue')]);
  });

  it('goes on with a new type whose answer was lost, and asks nothing', async () => {
    const page = await open('/content/types/new');
    await field(page, 'API name').fill('venue');
    await loseSave(page, 'Create content type');
    await field(page, 'Name').fill('label');
    await button(page, 'Create content type').click();
    await toast(page, 'Content type saved');
    expect(await get(`${SCHEMAS}/venue`)).toMatchObject({ version: 2, fields: [text('label')] });
  });

  it('makes one entry of a create that is edited after its answer was lost', async () => {
    const { name, list } = await addNote();
    const page = await open(`/content/entries/${name}/new`);
    await field(page, 'Title').fill('Lost');
    await field(page, 'Body').fill('To be cleared');
    await loseSave(page, 'Create entry');
    await field(page, 'Title').fill('Lost, then edited');
    await field(page, 'Body').fill('');
    await page.reload();
    await button(page, 'Create entry').click();
    await button(page, 'Edit that entry').click();
    await shows(page.locator('form'), '2 unsaved changes');
    await button(page, 'Save changes').click();
    await toast(page, 'Entry saved');
    expect(await get(list)).toMatchObject([
      { data: { title: 'Lost, then edited', body: null } },
      { data: { title: 'First' } },
    ]);
  });

  it('makes two entries when another is written over the text of a lost create', async () => {
    const page = await open('/content/entries/post/new');
    await field(page, 'Title').fill('Article one');
    await loseSave(page, 'Publish');
    await link(page, 'Posts').click();
    await link(page, 'New entry').click();
    await field(page, 'Title').fill('Article two');
    await button(page, 'Save draft').click();
    await shows(page.getByRole('alertdialog'), 'It created “Article one”');
    await button(page, 'Create this one too').click();
    await page.getByRole('heading', { name: 'Article two' }).waitFor();
    expect(
      await get(
        `${POSTS}?q=article&sort=title&filters[_status][in]=draft&filters[_status][in]=published`,
      ),
    ).toMatchObject([
      { data: { title: 'Article one', _status: 'published' } },
      { data: { title: 'Article two', _status: 'draft' } },
    ]);
  });

  it("runs a capture's replay once when its response is lost and the page reloaded", async () => {
    browser.expectFailures(LOST);
    const { name, list } = await addNote();
    await addRule(suite.root, list, { method: 'POST' });
    await ok(suite.root.post(list, { data: { title: 'Recorded' } }));
    const [{ id }] = await captured(suite.root, `path=${list}`);
    const page = await open(`/insight/observability/request-capture/${id}`);
    await loseNextAnswer(page, '**/replay');
    await button(page, 'Run again').click();
    await button(page.getByRole('alertdialog'), 'Run again').click();
    await page.getByText('The server did not answer').waitFor();
    await page.reload();
    await confirm(page, 'Run again');
    await toast(page, 'Your earlier attempt had gone through');
    await shows(page.getByRole('main'), 'It really ran');
    expect(await get(list)).toHaveLength(3);

    await define(name, [text('heading')]);
    await confirm(page, 'Run again');
    await shows(page.getByRole('alert'), 'It was refused with 422');
  });

  it.each(['Publish', 'Schedule'])(
    'asks before %s brings back what a colleague unpublished',
    async (action) => {
      const { id } = await ok(suite.root.post(POSTS, { data: { title: 'Withdrawn' } }));
      const path = `${POSTS}/${id}`;
      const page = await open(`/content/entries/post/${id}`);
      await field(page, 'Body').fill('A typo mended');
      await ok(suite.root.put(`${path}/unpublish`, {}));
      await button(page, action).click();
      if (action === 'Schedule') {
        await field(page, 'Publish at').fill('2099-03-01T09:00');
        await button(page, 'Save and schedule').click();
      }
      await button(page, 'Leave it unpublished').click();
      await shows(page.getByRole('region', { name: 'Details' }), 'Status Draft');
      expect(await get(path)).toMatchObject({ publish_at: null, data: { _status: 'draft' } });
      expect(await field(page, 'Body').inputValue()).toBe('A typo mended');
    },
  );

  it('tells an editor whose draft a colleague overwrote, and brings it back', async () => {
    const { id } = await ok(suite.root.post(POSTS, { data: { title: 'Shared' } }));
    const colleague = await suite.cms.addUser(suite.root, 'editor');
    const page = await open(`/content/entries/post/${id}`);
    await field(page, 'Body').fill('Her text');
    await button(page, 'Save draft').click();
    await toast(page, 'Draft saved');
    await ok(colleague.put(`${POSTS}/${id}/draft`, { data: { body: 'His text', minutes: 2 } }));
    await refocus(page);
    await shows(page.getByRole('main'), `${colleague.user.email} replaced your draft`);
    await button(page, 'View your draft').click();
    await button(page, 'Restore this revision').click();
    await holds(field(page, 'Body'), 'Her text');
    await button(page, 'View your draft').waitFor({ state: 'detached' });
    expect((await get(`${POSTS}/${id}/draft`)).data).toMatchObject({
      body: 'Her text',
      minutes: 2,
    });
  });

  it('adapts when a relation is added and then renamed under an open form', async () => {
    browser.expectFailures(422);
    const { name, path, at } = await addNote();
    const fields = [text('title', { required: true }), text('body')];
    const relation = {
      field_type: 'relation',
      relation_type: 'belongs_to',
      relation_to: 'author',
    };
    const page = await open(at);
    await field(page, 'Body').fill('Kept');
    await define(name, [...fields, { ...relation, name: 'writer' }]);
    await put(path, { writer: sample.author.id });
    await refocus(page);
    await link(page, 'Editorial team').waitFor();
    await define(name, [...fields, { ...relation, name: 'byline', renamed_from: 'writer' }]);
    await refocus(page);
    await button(page, 'Choose Byline').waitFor();
    await holds(field(page, 'Body'), 'Kept');
    await button(page, 'Save changes').click();
    await toast(page, 'Entry saved');
    expect((await get(path)).data).toMatchObject({ body: 'Kept', byline_id: sample.author.id });
  });

  it('saves the old text that is typed back after a lost answer', async () => {
    browser.expectFailures(412);
    const { path, at } = await addNote();
    const page = await open(at);
    await field(page, 'Body').fill('New');
    await loseSave(page, 'Save changes');
    expect((await get(path)).data.body).toBe('New');
    await field(page, 'Body').fill('Old');
    await page.reload();
    await button(page, 'Save changes').click();
    await toast(page, 'Entry saved');
    expect(await get(path)).toMatchObject({ version: 3, data: { body: 'Old' } });
  });

  it('takes a delete whose answer was lost for done', async () => {
    browser.expectFailures(LOST, 404);
    const { path, at } = await addNote();
    const page = await open(at);
    await loseNextAnswer(page, '**/api/admin/entries/**');
    await button(page, 'Delete entry').click();
    const sure = button(page.getByRole('alertdialog'), 'Delete entry');
    await sure.click();
    await page.getByText('The server did not answer').waitFor();
    await sure.click();
    await toast(page, 'Entry deleted');
    expect((await suite.root.get(path)).status).toBe(404);
  });

  it('renames a field with its values, and again after a lost answer', async () => {
    const { name, path, at } = await addNote();
    const page = await open(`/content/types/${name}/edit`);
    const input = field(field(page, 'Field 2'), 'Name');
    await input.fill('summary');
    await shows(field(page, 'Field 2'), 'Renamed from body');
    await loseSave(page, 'Save changes');
    await input.fill('teaser');
    await button(page, 'Save changes').click();
    await toast(page, 'Content type saved');
    expect((await get(path)).data).toEqual({ title: 'First', teaser: 'Old' });
    await page.goto(at);
    expect(await field(page, 'Teaser').inputValue()).toBe('Old');
  });

  it('keeps unsaved text in sight when its field is removed, and erases what is left', async () => {
    const { name, path, at } = await addNote();
    const page = await open(at);
    await field(page, 'Body').fill('Typed meanwhile');
    await define(name, [text('title', { required: true })]);
    await button(page, 'Save changes').click();
    await shows(page.getByRole('alert'), 'The content type has changed Body');
    expect(await field(page, 'Body (no longer a field)').inputValue()).toBe('Typed meanwhile');

    await shows(page.getByRole('region', { name: 'Removed fields' }), 'body Old');
    await confirm(page, 'Erase value', 'Erase body');
    expect((await get(path)).data).toEqual({ title: 'First' });
  });

  it('links to the entry that a change of type was refused for', async () => {
    browser.expectFailures(409);
    const { name } = await addNote({ title: 'Has no body' });
    const page = await open(`/content/types/${name}/edit`);
    await field(field(page, 'Field 2'), 'Required').check();
    await button(page, 'Save changes').click();
    await link(page.getByRole('alert'), 'Open the entry').click();
    await page.getByRole('heading', { name: 'Has no body' }).waitFor();
    await field(page, 'Body').fill('Has one now');
    await button(page, 'Save changes').click();
    await toast(page, 'Entry saved');
    await page.goBack();
    await page.getByRole('heading', { name }).waitFor();
    await button(page, 'Save changes').click();
    await toast(page, 'Content type saved');
    expect((await get(`${SCHEMAS}/${name}`)).fields[1].required).toBe(true);
  });

  it('shows a required field that was added meanwhile, and refuses a title of spaces', async () => {
    browser.expectFailures(422);
    const title = text('title', { required: true });
    await define('memo', [title]);
    const page = await open('/content/entries/memo/new');
    await field(page, 'Title').fill('   ');
    await button(page, 'Create entry').click();
    expect(await errorAt(field(page, 'Title'))).toBe('Title is required.');

    await field(page, 'Title').fill('Kept');
    await define('memo', [title, text('owner', { required: true })]);
    await button(page, 'Create entry').click();
    await shows(page.getByRole('alert'), 'is required');
    await field(page, 'Owner').fill('Sales');
    await button(page, 'Create entry').click();
    await toast(page, 'Entry created');
    expect(await get('/api/v1/content/memo')).toMatchObject([
      { data: { title: 'Kept', owner: 'Sales' } },
    ]);
  });
});
