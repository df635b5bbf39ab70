import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { button, confirm, errorAt, field, link, row, shows, useBrowser } from './browser.js';
import { addSampleContent, POSTS } from './sample-content.js';

const FOR_ADMINS = [
  'Entries',
  'Media',
  'Content types',
  'Components',
  'Locales',
  'Webhooks',
  'Users',
  'Roles',
  'API keys',
  'Idempotency',
  'Operations',
  'Cache',
  'Request capture',
  'Audit log',
];

describe('access and settings in the console', () => {
  const suite = useCms('sqlite', { env: { IDEMPOTENCY_LOCK_TTL: '45s' } });
  const browser = useBrowser();
  const open = (path: string, email?: string) =>
    browser.signedIn(suite.cms.adminUrl, path, { email });

  beforeAll(() => addSampleContent(suite.root));

  it.each([
    ['viewer', ['Entries', 'Media']],
    ['editor', ['Entries', 'Media']],
    ['admin', FOR_ADMINS],
    [
      'super_admin',
      [...FOR_ADMINS.toSpliced(FOR_ADMINS.indexOf('Idempotency'), 0, 'Tenants'), 'Settings'],
    ],
  ])('shows the role %s only what it may use', async (role, pages) => {
    const { user } = await suite.cms.addUser(suite.root, role);
    const page = await open('/settings', user.email);
    await shows(
      page.getByRole('heading', { level: 1 }),
      role === 'super_admin' ? 'Settings' : 'No access',
    );
    const navigation = page.getByRole('navigation');
    expect(await navigation.getByRole('link').allInnerTexts()).toEqual(pages);
    expect(await field(page, 'Tenant').count()).toBe(role === 'super_admin' ? 1 : 0);
    for (const name of pages.toReversed()) {
      await link(navigation, name).click();
      await page.getByRole('heading', { level: 1, name }).waitFor();
    }

    const writes = role === 'viewer' ? 0 : 1;
    await page.getByRole('link', { name: 'Posts' }).click();
    await link(page, 'Launch post').waitFor();
    expect(await link(page, 'New entry').or(button(page, 'Drafts')).count()).toBe(2 * writes);
    await link(page, 'Launch post').click();
    expect(await field(page, 'Title').isEditable()).toBe(writes === 1);
    expect(await button(page, 'Save draft').or(button(page, 'Delete entry')).count()).toBe(
      2 * writes,
    );
  });

  it('adds a user, changes their role and deletes them', async () => {
    browser.expectFailures(409);
    const email = 'new@example.com';
    const page = await open('/access/users');
    await button(page, 'New user').click();
    await field(page, 'Email').fill(ROOT_EMAIL);
    await field(page, 'Password').fill(PASSWORD);
    await button(page, 'Create user').click();
    expect(await errorAt(field(page, 'Email'))).toMatch(/already/);
    await field(page, 'Email').fill(email);
    await button(page, 'Create user').click();
    await shows(row(page, email), 'Editor');

    await button(page, `Change the role of ${email}`).click();
    await page.getByRole('radio', { name: 'Viewer' }).check();
    await button(page, 'Change role').click();
    await shows(row(page, email), 'Viewer');
    await confirm(page, 'Delete user', `Delete ${email}`);
    expect((await suite.root.get('/api/admin/users')).text).not.toContain(email);
  });

  it('makes an API key for one content type, revokes it and deletes it', async () => {
    const page = await open('/access/api-keys');
    await button(page, 'New API key').click();
    await field(page, 'Name').fill('Website');
    await field(page, 'Posts').check();
    await button(page, 'Create API key').click();
    const program = suite.cms.anonymous.with({
      'x-api-key': await field(page, 'API key').innerText(),
    });
    expect((await program.get(POSTS)).status).toBe(200);
    expect((await program.get('/api/v1/content/tag')).status).toBe(403);
    await button(page, 'Done').click();

    await confirm(page, 'Revoke API key', 'Revoke Website');
    await shows(row(page, 'Website'), 'Revoked');
    expect((await program.get(POSTS)).status).toBe(401);
    await confirm(page, 'Delete API key', 'Delete Website');
    await shows(page.getByRole('main'), 'No API keys yet');
  });

  it('adds a tenant, acts in it, and deletes it from within', async () => {
    const page = await open('/access/tenants');
    await button(page, 'New tenant').click();
    await field(page, 'Name').fill('Stage');
    await field(page, 'Slug').fill('staging');
    await button(page, 'Create tenant').click();
    await button(page, 'Edit Stage').click();
    await field(page, 'Name').fill('Staging');
    await button(page, 'Save changes').click();

    await link(page, 'Entries').click();
    await shows(page.getByRole('main'), 'Posts');
    await field(page, 'Tenant').selectOption({ label: 'Staging' });
    await shows(page.getByRole('main'), 'No content types yet');
    await page.reload();
    await link(page, 'Define the first one').click();
    await field(page, 'API name').fill('staged');
    await button(page, 'Create content type').click();
    await link(page, 'staged').waitFor();
    await ok(suite.root.inTenant('staging').get('/api/admin/schemas/staged'));

    await link(page, 'Tenants').click();
    await button(page, 'Delete Staging').click();
    expect(await button(page, 'Delete tenant').isDisabled()).toBe(true);
    await page.getByLabel('to confirm').fill('staging');
    await button(page, 'Delete tenant').click();
    await page.getByText('Tenant deleted').waitFor();
    await link(page, 'Entries').click();
    await shows(page.getByRole('main'), 'Posts');
  });

  it("shows each setting's source, changes a live one, and finds that in the audit log", async () => {
    browser.expectFailures(409);
    const page = await open('/settings');
    const setting = (key: string) =>
      page.getByRole('listitem').filter({ has: page.getByText(key, { exact: true }) });
    await shows(setting('IDEMPOTENCY_LOCK_TTL'), '45s Environment');
    expect(
      await setting('IDEMPOTENCY_LOCK_TTL').or(setting('REDIS_URL')).getByRole('button').count(),
    ).toBe(0);

    await button(page, 'Change IDEMPOTENCY_DATA_TTL').click();
    await field(page, 'Value').fill('30');
    await button(page, 'Save').click();
    expect(await errorAt(field(page, 'Value'))).toMatch(/duration/);
    await field(page, 'Value').fill('2h');
    await button(page, 'Save').click();
    await shows(setting('IDEMPOTENCY_DATA_TTL'), '2h Saved');

    await link(page, 'Audit log').click();
    await field(page, 'Action').fill('config.update');
    await button(page, 'Filter').click();
    await shows(field(page, 'Pages'), '1–1 of 1');
    await shows(row(page, 'config.update'), ROOT_EMAIL);
  });

  it('remembers the chosen theme', async () => {
    const page = await open('/');
    await button(page, 'Theme: system. Switch to light').click();
    await button(page, 'Theme: light. Switch to dark').click();
    await page.reload();
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe(
      'rgb(12, 13, 16)',
    );
  });
});
