import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { addRule, captured } from '../capture/support.js';
import { TestType } from '../content/support.js';
import { file, stored } from '../media/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { requireProgram } from '../support/system-packages.js';
import { Gate } from '../support/waiting.js';
import { Subscriber, TO_LOOPBACK, WEBHOOKS } from '../webhooks/subscriber.js';
import {
  button,
  confirm,
  errorAt,
  field,
  IDEMPOTENCY_PAGE,
  link,
  row,
  seriousAxeFindings,
  shows,
  toast,
  useBrowser,
} from './browser.js';

const CAPTURES_PAGE = '/insight/observability/request-capture';
const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

describe("the console's webhooks and captures", () => {
  const suite = useCms('sqlite', { env: TO_LOOPBACK });
  const browser = useBrowser();
  let subscriber: Subscriber;

  beforeAll(async () => (subscriber = await Subscriber.start()));
  afterAll(() => subscriber?.stop());

  it('adds, tests, retries, edits and deletes a webhook, and shows its answers as text', async () => {
    browser.expectFailures(422);
    const type = await TestType.define(suite.root);
    const page = await browser.signedIn(suite.cms.adminUrl, '/');
    const [main, dialog] = [page.getByRole('main'), page.getByRole('dialog')];
    await link(page, 'Webhooks').click();
    await button(page, 'New webhook').click();
    await field(dialog, 'Name').fill('Site');
    await field(dialog, 'URL').fill('site.test/hook');
    await button(dialog, 'Create webhook').click();
    expect(await errorAt(field(dialog, 'URL'))).toMatch(/must start with https/i);
    await field(dialog, 'URL').fill(subscriber.url);
    await button(dialog, 'Create webhook').click();
    await shows(field(page, 'secret'), 'whsec_');
    await button(dialog, 'Done').click();

    subscriber.answer = (response) =>
      response.writeHead(503, { 'retry-after': '3600' }).end(MARKUP);
    await type.add();
    await shows(row(page, 'Site'), 'Failing');
    await link(page, 'Site').click();
    await shows(row(page, 'after_create'), `Pending 1 503 the subscriber answered 503: ${MARKUP}`);
    await button(page, 'Test').click();
    await shows(main.getByRole('alert'), `The test failed the subscriber answered 503: ${MARKUP}`);
    expect(await main.locator('img, b').count()).toBe(0);
    expect(await seriousAxeFindings(page)).toEqual([]);

    subscriber.answer = (response) => response.end();
    await button(page, 'Delivery details').click();
    await shows(field(page, 'error'), MARKUP);
    await shows(field(page, 'ID'), /^[\w-]{20,}$/);
    await page.keyboard.press('Escape');
    await button(page, 'Retry').dblclick({ delay: 150 });
    await shows(row(page, 'after_create'), 'Delivered 2 200');
    await field(page, 'State').selectOption('dead');
    await shows(main, /Healthy.*None is dead/);

    await button(page, 'Rotate secret').click();
    await button(page, 'Make a new secret').click();
    await shows(field(page, 'secret'), 'whsec_');
    await button(dialog, 'Done').click();
    await button(page, 'Edit webhook').click();
    await dialog.getByLabel('Enabled').uncheck();
    await button(dialog, 'Save').click();
    await shows(main, 'Disabled');
    const [{ id }] = await ok(suite.root.get(WEBHOOKS));
    await ok(suite.root.put(`${WEBHOOKS}/${id}`, { schemas: ['psot'] }));
    await shows(main, /content types that don’t exist psot/);
    // The page polls until the delete is answered.
    browser.expectFailures(`status of 404 (Not Found) ${suite.cms.adminUrl}${WEBHOOKS}/${id}`);
    await confirm(page, 'Delete webhook');
    await shows(main, 'No webhooks yet');
  });

  it('shows what became of a retry on the second page', async () => {
    const type = await TestType.define(suite.root);
    const hook = {
      name: 'Paged',
      url: subscriber.url,
      events: ['after_create'],
      schemas: [type.name],
    };
    const { id } = await ok(suite.root.post(WEBHOOKS, hook));
    subscriber.answer = (response) => response.writeHead(503, { 'retry-after': '3600' }).end();
    await type.add();
    const page = await browser.signedIn(suite.cms.adminUrl, `/delivery/webhooks/${id}`);
    await shows(row(page, 'after_create'), 'Pending 1 503');
    await ok(suite.root.post(`${type.url}/bulk`, { items: Array(25).fill({ title: 'Later' }) }));
    await page.goto(`/delivery/webhooks/${id}?page=2`);

    const gate = new Gate();
    subscriber.answer = (response) => void gate.pass().then(() => response.end());
    await button(page, 'Retry').click();
    await toast(page, 'It is being sent again');
    gate.open();
    await shows(row(page, 'after_create'), 'Delivered 2 200');
    await ok(suite.root.delete(`${WEBHOOKS}/${id}`));
    browser.expectFailures(404);
  });

  it("retries and discards all dead deliveries, those of a file's events too", async () => {
    const hook = { name: 'Files', url: subscriber.url, events: ['media_create'] };
    const { id } = await ok(suite.root.post(WEBHOOKS, hook));
    const failTwice = async () => {
      subscriber.answer = (response) => response.writeHead(503, { 'retry-after': '999999' }).end();
      await stored(suite.root, file('a.txt', 'a'), file('b.txt', 'b'));
    };
    await failTwice();
    const page = await browser.signedIn(suite.cms.adminUrl, `/delivery/webhooks/${id}`);
    const main = page.getByRole('main');
    await shows(main, /2 deliveries failed for good.*media_create File …/);
    subscriber.answer = (response) => response.end();
    await button(page, 'Retry all').click();
    await shows(main, /Healthy.*Pending 0 Dead 0/);

    await failTwice();
    await shows(main, '2 deliveries failed for good');
    await confirm(page, 'Discard all');
    await shows(main, /Healthy.*1–2 of 2/);
  });

  it('records a call, finds it from its key, tries it, and shows bodies as text', async () => {
    const type = await TestType.define(suite.root);
    const page = await browser.signedIn(suite.cms.adminUrl, CAPTURES_PAGE);
    const main = page.getByRole('main');
    await button(page, 'New rule').click();
    await field(page.getByRole('dialog'), 'Path').fill(type.url);
    await field(page.getByRole('dialog'), 'Method').selectOption('POST');
    await button(page, 'Add rule').click();
    await shows(row(page, type.url), 'POST 100% 1 day');
    const { id } = await ok(suite.root.post(type.url, { data: { title: MARKUP } }, { key: 'a&b' }));
    await type.add();
    await captured(suite.root, `path=${type.url}`, 2);

    await page.goto(`${IDEMPOTENCY_PAGE}?key=a%26b`);
    await link(page, 'Captured requests with this key').click();
    await row(page, 'a&b').waitFor();
    expect(await seriousAxeFindings(page)).toEqual([]);
    await link(page, `POST ${type.url}`).click();
    await shows(field(page, 'request body'), MARKUP);
    await button(page, 'Dry run').click();
    await shows(row(page, '$.id'), new RegExp(`"${id}" "[\\da-f-]{36}"`));
    await shows(field(page, 'replay body'), MARKUP);
    expect(await main.locator('img, b').count()).toBe(0);
    expect(await seriousAxeFindings(page)).toEqual([]);
    expect(await ok(type.get())).toHaveLength(2);

    await link(page.getByRole('navigation'), 'Request capture').click();
    await field(page, 'Status').fill('four');
    await button(page, 'Filter').click();
    expect(await errorAt(field(page, 'Status'))).toContain('such as 422');
    await field(page, 'Status').fill('4xx');
    await button(page, 'Filter').click();
    await shows(main, 'No capture matches');
    await field(page, 'Status').fill('2XX');
    await field(page, 'Key').fill('"a&b" ');
    await button(page, 'Filter').click();
    await shows(field(page, 'Pages'), '1–1 of 1');
    await link(page, `POST ${type.url}`).click();
    await confirm(page, 'Delete capture');
    await confirm(page, 'Delete rule', `Delete ${type.url}`);
    await shows(main, 'Nothing is being recorded');
  });

  it('copies a curl command that sends the same bytes, whatever they would mean to a shell', async () => {
    requireProgram('curl');
    const type = await TestType.define(suite.root);
    await addRule(suite.root, type.url);
    const tricky = `'; echo "$(echo no)" \`echo no\` $HOME !! \\`;
    const bodies = [
      JSON.stringify({ data: { title: tricky } }),
      `@none\r\n\x03\x1b[201~\u202eé${tricky}`,
    ];
    for (const body of bodies) {
      await suite.root.post(`${type.url}?_=[1-3]{b,c}$(x);`, body, {
        headers: { 'x-note': tricky },
      });
    }
    const originals = await captured(suite.root, `path=${type.url}`, 2);
    const page = await browser.signedIn(suite.cms.adminUrl, '/', {
      permissions: ['clipboard-read', 'clipboard-write'],
    });

    for (const { id } of originals) {
      await page.goto(`${CAPTURES_PAGE}/${id}`);
      await button(page, 'Copy as curl').click();
      await page.getByText('Copied').first().waitFor();
      const command = await page.evaluate<string>('navigator.clipboard.readText()');
      expect(command.replaceAll(' \\\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      const TOKEN = suite.root.headers.authorization!.slice('Bearer '.length);
      const env = { PATH: process.env.PATH, TOKEN, API_URL: suite.cms.apiUrl };
      await promisify(execFile)('bash', ['-ec', command], { env, cwd: suite.cms.folder });
    }
    const essence = ({ url, request_body, request_headers, status_code }: any) => [
      url,
      request_body,
      request_headers['x-note'],
      status_code,
    ];
    const all = await captured(suite.root, `path=${type.url}`, 4);
    expect(originals.map(({ request_body }) => request_body)).toEqual(bodies);
    expect(all.slice(2).map(essence)).toEqual(originals.map(essence));
  });

  it('says how to turn on what is off', async () => {
    browser.expectFailures(404);
    const replica = await suite.replica({ env: { LYEVE_PLUGINS: 'idempotency' } });
    const page = await browser.signedIn(replica.adminUrl, CAPTURES_PAGE);
    await shows(page.getByRole('main'), /turned off.*add request-capture to LYEVE_PLUGINS/);
    await link(page, 'Webhooks').click();
    await shows(page.getByRole('main'), /turned off.*add webhook to LYEVE_PLUGINS/);
  }, 240_000);
});
