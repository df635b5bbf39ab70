import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import {
  button,
  errorAt,
  field,
  holdWrites,
  IDEMPOTENCY_PAGE,
  link,
  loseNextAnswer,
  refocus,
  row,
  shows,
  toast,
  useBrowser,
  warnsBeforeUnload,
} from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

const TENANTS = '/api/admin/tenants';

describe("the operator's screens", () => {
  const suite = useCms('sqlite', {
    env: { IDEMPOTENCY_AUTO_METHODS: 'POST,PUT', IDEMPOTENCY_AUTO_GENERATE: 'true' },
  });
  const browser = useBrowser();
  const open = (path: string, options = {}) => browser.signedIn(suite.cms.adminUrl, path, options);
  let post: { id: string };

  beforeAll(async () => {
    ({ post } = await addSampleContent(suite.root));
  });

  it('names deleted users and keys in the audit log, shows changes, and filters', async () => {
    const { root, cms } = suite;
    const admin = await cms.addUser(root, 'admin');
    const { id, email } = admin.user;
    const key = await ok(
      admin.post('/api/admin/api-keys', { name: 'Old shop', roles: ['viewer'] }),
    );
    await ok(admin.delete(`/api/admin/api-keys/${key.id}`));
    await ok(root.put(`/api/admin/users/${id}/roles`, { roles: ['editor'] }));
    await ok(root.delete(`/api/admin/users/${id}`));

    const page = await open('/insight/observability/audit-log');
    await shows(row(page, 'user.update'), `${email} Roles: admin → editor ${ROOT_EMAIL}`);
    await shows(row(page, 'api_key.delete'), `Old shop Roles: was viewer ${email}`);
    const leftEdges = (cells: string) =>
      page.locator(cells).evaluateAll((all) => all.map((cell) => cell.getBoundingClientRect().x));
    // A font that arrives between the two reads moves the columns.
    await eventually(async () =>
      expect(await leftEdges('th')).toEqual(await leftEdges('tbody tr:first-child td')),
    );
    await link(row(page, 'api_key.delete'), email).click();
    await shows(field(page, 'Pages'), '1–2 of 2');

    await button(page, 'Clear').click();
    await field(page, 'Action').fill('User');
    await field(page, 'From').fill('2020-01-31');
    await button(page, 'Filter').click();
    await shows(field(page, 'Pages'), '1–3 of 3');
    await field(page, 'To').fill('2020-01-30');
    await button(page, 'Filter').click();
    expect(await errorAt(field(page, 'To'))).toBe('This is before From.');
    await field(page, 'To').fill('2020-02-01');
    await button(page, 'Filter').click();
    await shows(page.getByRole('main'), 'No change matches');

    // No row on this page names the deleted user.
    await page.reload();
    await field(page, 'By').selectOption({ label: email });
    for (const label of ['Action', 'To']) await field(page, label).fill('');
    await button(page, 'Filter').click();
    await shows(field(page, 'Pages'), '1–2 of 2');
  });

  it("shows a time among the audit log's changes in the reader's zone", async () => {
    const { id } = await ok(suite.root.post(POSTS, { data: { title: 'Later', _status: 'draft' } }));
    await ok(suite.root.put(`${POSTS}/${id}/publish`, { publish_at: '2099-01-31T00:00:00Z' }));
    const page = await open('/insight/observability/audit-log', { timezoneId: 'Asia/Tokyo' });
    await shows(row(page, 'entry.schedule'), 'Publish at: Jan 31, 2099, 9:00:00 AM');
  });

  it('changes a role back to an earlier one, although the server generates keys', async () => {
    const user = await suite.cms.addUser(suite.root, 'editor');
    const page = await open('/access/users');
    for (const role of ['Viewer', 'Admin', 'Viewer']) {
      await button(page, `Change the role of ${user.user.email}`).click();
      await page.getByRole('radio', { name: new RegExp(`^${role}`) }).check();
      await button(page, 'Change role').click();
      await shows(row(page, user.user.email), role);
    }
    expect((await ok(user.get('/api/admin/auth/me'))).roles).toEqual(['viewer']);
  });

  it('forgets what was cancelled, in a dialog and in the type builder', async () => {
    const page = await open('/access/tenants');
    for (const cancel of [
      () => button(page, 'Cancel').click(),
      () => button(page, 'Close').click(),
      () => page.keyboard.press('Escape'),
    ]) {
      await button(page, 'Edit Default').click();
      await field(page, 'Name').fill('Cancelled');
      await cancel();
      await button(page, 'Discard changes').click();
      await button(page, 'Edit Default').click();
      expect(await field(page, 'Name').inputValue()).toBe('Default');
      await cancel();
    }
    await page.goto('/content/types/tag/edit');
    await field(page, 'Display name').fill('Cancelled');
    await button(page, 'Cancel').click();
    await button(page, 'Discard changes').click();
    await page.waitForURL('/content/types');
    await page.goBack();
    expect(await field(page, 'Display name').inputValue()).toBe('Tags');
  });

  it('refuses a blank name, tells like-named tenants apart, and says when one goes', async () => {
    browser.expectFailures(403);
    const { root } = suite;
    await ok(root.post(TENANTS, { slug: 'shop-eu', name: 'Shop' }));
    const us = await ok(root.post(TENANTS, { slug: 'shop-us', name: 'Shop' }));
    const page = await open('/access/tenants');
    await button(page, 'New tenant').click();
    await field(page, 'Name').fill('   ');
    await button(page, 'Create tenant').click();
    expect(await errorAt(field(page, 'Name'))).toBe('Name is required.');
    await button(page, 'Cancel').click();
    await button(page, 'Discard changes').click();

    await field(page, 'Tenant').selectOption({ label: 'shop-us · Shop' });
    await ok(root.put(`${TENANTS}/${us.id}`, { enabled: false }));
    await link(page, 'Users').click();
    await shows(page.locator('.toast'), /disabled or deleted. You are now in Default/);
    await row(page, ROOT_EMAIL).waitFor();
  });

  it('renames a tenant without undoing that it was disabled meanwhile', async () => {
    const { id } = await ok(suite.root.post(TENANTS, { slug: 'lapsed', name: 'Lapsed' }));
    const page = await open('/access/tenants');
    await button(page, 'Edit Lapsed').click();
    await button(page, 'Save changes').click();
    await page.getByRole('dialog', { name: 'Edit Lapsed' }).waitFor({ state: 'detached' });
    await button(page, 'Edit Lapsed').click();
    await field(page, 'Name').fill('Former');
    await ok(suite.root.put(`${TENANTS}/${id}`, { enabled: false }));
    await button(page, 'Save changes').click();
    await shows(row(page, 'Former'), 'Disabled');
  });

  it("limits a key's actions, and keeps the key on screen until it is copied", async () => {
    browser.expectFailures(422);
    const page = await open('/access/users');
    await link(page, 'API keys').click();
    await button(page, 'New API key').click();
    await field(page, 'Name').fill('Contact form');
    await field(page, 'Create entries').check();
    await button(page, 'Create API key').click();
    await shows(page.getByRole('group', { name: 'Actions' }), 'all that a viewer may do');
    await page.getByRole('radio', { name: 'Editor' }).check();
    const gate = await holdWrites(page, '**/api-keys');
    await button(page, 'Create API key').click();
    await gate.reached;
    await field(page, 'Name').press('x');
    expect(await field(page, 'Name').inputValue()).toBe('Contact form');
    await page.goBack();
    await page.getByRole('heading', { name: 'Users' }).waitFor();
    gate.open();
    await button(page, 'Done').waitFor();
    await page.goForward();
    expect(await warnsBeforeUnload(page)).toBe(true);
    await page.keyboard.press('Escape');
    await button(page.getByRole('alertdialog'), 'Go back').click();
    const program = suite.cms.anonymous.with({
      'x-api-key': await field(page, 'API key').innerText(),
    });
    await button(page, 'Close').click();
    await button(page, 'Close anyway').click();

    await shows(row(page, 'Contact form'), 'create');
    expect((await program.post(POSTS, { data: { title: 'Sent in' } })).status).toBe(201);
    expect((await program.get(POSTS)).status).toBe(403);
  });

  it('tells of a revoke that fails after its page was left', async () => {
    browser.expectFailures('net::ERR_CONNECTION_RESET');
    await ok(suite.root.post('/api/admin/api-keys', { name: 'Leaked', roles: ['viewer'] }));
    const page = await open('/access/users');
    await link(page, 'API keys').click();
    await page.route('**/revoke', (route) => route.abort('connectionreset'));
    const gate = await holdWrites(page, '**/revoke');
    await button(page, 'Revoke Leaked').click();
    await button(page, 'Revoke API key').click();
    await gate.reached;
    await page.goBack();
    await page.getByRole('heading', { name: 'Users' }).waitFor();
    gate.open();
    await toast(page, 'The server did not answer');
  });

  it("shows all of a key's content types, at any width", async () => {
    const schemas = ['landing_pages', 'product_reviews', 'press_releases', 'help_articles'];
    await ok(suite.root.post('/api/admin/api-keys', { name: 'Four', roles: ['viewer'], schemas }));
    const page = await open('/access/api-keys');
    const cell = row(page, 'Four').locator('[data-title="Content types"]');
    for (const width of [1280, 375]) {
      await page.setViewportSize({ width, height: 800 });
      expect(await cell.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
    }
  });

  it('opens the role dialog on the current role, and warns about the only admin', async () => {
    const page = await open('/access/users');
    await button(page, `Change the role of ${ROOT_EMAIL}`).click();
    await page.locator('[type=radio]:focus').waitFor();
    await page.keyboard.press('Space');
    expect(await page.getByRole('radio', { name: 'Super admin' }).isChecked()).toBe(true);
    await page.getByRole('radio', { name: 'Viewer' }).check();
    await shows(page.getByRole('dialog'), /only admin.*your own account/);
  });

  it('takes any lost delete for done, leaves the page that it emptied, and keeps the focus', async () => {
    browser.expectFailures('net::ERR_CONNECTION_RESET', 404);
    const keys = '/api/admin/api-keys';
    const { total_count } = await ok(suite.root.get(keys));
    for (let count = total_count; count < 26; count++) {
      await ok(suite.root.post(keys, { name: `Program ${count}`, roles: ['viewer'] }));
    }
    const page = await open('/access/api-keys?page=2');
    await page.getByRole('button', { name: /^Delete/ }).click();
    await loseNextAnswer(page, `**${keys}/*`);
    await button(page, 'Delete API key').click();
    await page.getByText('The server did not answer').waitFor();
    await button(page, 'Delete API key').click();
    await shows(field(page, 'Pages'), '1–25 of 25');
    await page.locator('#main:focus').waitFor();
  });

  it("keeps an open key's counts live", async () => {
    const send = () => ok(suite.root.post(POSTS, { data: { title: 'Again' } }, { key: 'again' }));
    await send();
    const page = await open(`${IDEMPOTENCY_PAGE}?key=again`);
    await shows(page.getByRole('dialog'), 'Replays 0');
    await send();
    await shows(page.getByRole('dialog'), 'Replays 1');
  });

  it('keeps a dialog open when a read under it fails', async () => {
    browser.expectFailures(500);
    const page = await open('/access/users');
    await button(page, `Change the role of ${ROOT_EMAIL}`).click();
    await page.getByRole('radio', { name: 'Editor' }).check();
    await page.route('**/api/admin/users', (route) => route.fulfill({ status: 500 }));
    await refocus(page);
    await page.getByText('This may be out of date').waitFor();
    expect(await page.getByRole('radio', { name: 'Editor' }).isChecked()).toBe(true);
  });

  it("shows a toast clear of the form's buttons at 1280×800", async () => {
    const page = await open(`/content/entries/post/${post.id}`, {
      viewport: { width: 1280, height: 800 },
    });
    await field(page, 'Minutes').fill('5');
    await page.getByRole('button', { name: /^Save/ }).first().click();
    await page.locator('.toast').hover();
    const notice = (await page.locator('.toast').boundingBox())!;
    const buttons = await page.locator('#main .form-actions button').all();
    expect(buttons).not.toEqual([]);
    for (const each of buttons) {
      expect((await each.boundingBox())!.y).toBeGreaterThan(notice.y + notice.height);
    }
  });
});
