import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { field as typeField, TestType } from '../content/support.js';
import { MailServer } from '../mail/mail-server.js';
import { ok } from '../support/api-client.js';
import { PASSWORD } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import {
  button,
  field,
  link,
  row,
  seriousAxeFindings,
  shows,
  toast,
  useBrowser,
} from './browser.js';

describe('a team in the console', () => {
  let mail: MailServer;
  beforeAll(async () => void (mail = await MailServer.start()));
  afterAll(() => mail.stop());
  const suite = useCms('sqlite', () => ({ env: mail.env }));
  const browser = useBrowser();
  const email = 'ana@example.com';
  let articles: TestType;

  beforeAll(async () => {
    articles = new TestType(suite.root, 'article');
    const options = { with_draft_publish: true, display_name: 'Articles' };
    await ok(
      new TestType(suite.root, 'order').change([typeField('item')], { display_name: 'Orders' }),
    );
    const order = typeField('order', 'relation', {
      relation_to: 'order',
      relation_type: 'belongs_to',
    });
    await ok(articles.change([typeField('title'), typeField('fee', 'number'), order], options));
    await articles.add({ title: 'By a colleague', fee: 1 });
  });

  it('lets an admin make a role, warns of what has no effect, and invites somebody to it', async () => {
    const page = await browser.signedIn(suite.cms.adminUrl, '/access/roles');
    await button(page, 'New rule').click();
    await field(page, 'Role').fill('freelancer');
    await field(page, 'Content type').selectOption('article');
    for (const name of ['Create', 'Update', 'Only their own', 'Fee']) {
      await page.getByRole('checkbox', { name }).check();
    }
    await button(page, 'Save rule').click();
    const card = page.getByRole('region', { name: 'Freelancer' });
    await shows(
      card,
      /No user or API key has the role.*Articles Own Own Own No No No fee Everything else No No/,
    );

    await link(page, 'Users').click();
    await button(page, 'Invite').click();
    await field(page, 'Email').fill(email);
    await page.getByRole('radio', { name: 'Freelancer' }).check();
    await button(page, 'Send invitation').click();
    await toast(page, `on its way to ${email}`);
    await shows(row(page, email), 'Freelancer');
  });

  it('lets them accept, and shows them only what they may do', async () => {
    const page = await browser.open(suite.cms.adminUrl);
    await page.goto(`/sign-in/accept#token=${(await mail.nth(email)).token}`);
    await field(page, 'Password').fill(PASSWORD);
    expect(await seriousAxeFindings(page)).toEqual([]);
    await button(page, 'Set password').click();

    await page.getByRole('link', { name: 'Articles' }).click();
    expect(await page.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual([
      'Entries',
    ]);
    await link(page, 'New entry').first().click();
    await field(page, 'Title').fill('My own');
    expect(
      await field(page, 'Fee')
        .or(page.getByRole('button', { name: /publish/i }))
        .count(),
    ).toBe(0);
    await page.locator('#main button[type=submit]').click();
    await page.waitForURL(/article\/[\da-f-]{36}/);
    await button(page, 'Save draft').waitFor();
    expect(
      await page
        .getByRole('button', { name: /publish|schedule|delete|revisions|history/i })
        .count(),
    ).toBe(0);
    expect(await ok(articles.get('?filters[_status]=draft'))).toMatchObject([
      { data: { title: 'My own' } },
    ]);

    await page.goto('/content/entries/article');
    await link(page, 'My own').waitFor();
    expect(await page.locator('#main').innerText()).not.toMatch(/colleague|Fee|Order/);
  });

  it('resets a forgotten password, and says when a link is spent', async () => {
    browser.expectFailures(422);
    const page = await browser.open(suite.cms.adminUrl);
    await page.goto('/');
    await link(page, 'Forgot your password?').click();
    await button(page, 'Send link').waitFor();
    await field(page, 'Email').fill(email);
    await button(page, 'Send link').click();
    await shows(page.getByRole('main'), 'Check your mail');

    const url = `/sign-in/reset#token=${(await mail.nth(email, 2)).token}`;
    for (const result of ['Entries', 'has been used']) {
      await page.goto(url);
      await field(page, 'Password').fill('a-new-password-for-tests');
      await button(page, 'Set password').click();
      await shows(page.locator('body'), result);
    }
  });
});
