import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { strand } from '../support/routes/stranded.js';
import { button, confirm, field, link, row, shows, toast, useBrowser } from './browser.js';

describe('operations in the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();

  it('shows steps, resumes and cancels work, and retries and deletes messages', async () => {
    await strand(suite.database, 'cart-1', ['mail', 'mail', 'mail', 'sms', 'push', 'push']);
    const page = await browser.signedIn(suite.cms.adminUrl, '/insight/observability/operations');
    await shows(row(page, 'cart-1'), 'Failed 20 the provider is away');
    await button(page, 'Steps').click();
    await shows(page.getByRole('list', { name: 'Timeline' }), 'reserve Done');
    await page.keyboard.press('Escape');

    await field(page, 'State').selectOption('waiting');
    await page.getByText('No work is in the state waiting').waitFor();
    await field(page, 'State').selectOption('');
    await button(page, 'Resume').click();
    await shows(row(page, 'cart-1'), 'Waiting 0');
    await confirm(page, 'Cancel work', 'Cancel checkout');
    await shows(row(page, 'cart-1'), 'Waiting, undoing');

    await button(row(page, 'sms'), 'Retry').click();
    await toast(page, 'Message queued again');
    await link(page, 'push').first().click();
    await button(page, 'Retry all').click();
    await toast(page, '2 messages queued again');
    await button(page, 'All topics').click();
    await button(page, 'Delete message').first().click();
    await button(page.getByRole('alertdialog'), 'Delete message').click();
    await toast(page, 'Message deleted');
    await link(page, 'mail').first().click();
    await confirm(page, 'Delete all');
    await page.getByText('No message is dead').waitFor();

    const { data } = await ok(suite.root.get('/api/admin/audit-log?limit=8'));
    expect(data.map((row) => `${row.action} ${row.resource_name}`).reverse()).toEqual([
      'workflow.resume checkout',
      'workflow.cancel checkout',
      ...['sms', 'push', 'push'].map((topic) => `message.retry ${topic}`),
      ...Array(3).fill('message.delete mail'),
    ]);
  });
});
