import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { CmsProcess, PASSWORD, ROOT_EMAIL, SETUP_TOKEN } from '../support/cms-process.js';
import { requireProgram } from '../support/system-packages.js';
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
  useBrowser,
} from './browser.js';

describe('the console on a new server', () => {
  const browser = useBrowser();
  let cms: CmsProcess;

  beforeAll(async () => {
    cms = await CmsProcess.start();
  });
  afterAll(() => cms.stop());

  it('leads from first-run setup to a replayed key that is then cleared', async () => {
    browser.expectFailures(`status of 401 (Unauthorized) ${cms.adminUrl}/api/admin/setup`);
    const page = await browser.open(cms.adminUrl, {
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    await page.goto('/');
    await page.waitForURL('/setup');
    await field(page, 'Setup token').fill('not-the-right-token');
    await field(page, 'Email').fill(ROOT_EMAIL);
    await field(page, 'Password').fill(PASSWORD);
    await button(page, 'Create account').click();
    expect(await errorAt(field(page, 'Setup token'))).toMatch(/token/i);
    expect(await seriousAxeFindings(page)).toEqual([]);

    await field(page, 'Setup token').fill(SETUP_TOKEN);
    await page.keyboard.press('Enter');
    await page.waitForURL(IDEMPOTENCY_PAGE);
    await shows(
      field(page, 'Store'),
      /Retries are safe.*Store Memory Shared No .*no Redis answered on the default local address/,
    );
    await button(page, 'Copy with my token').waitFor();
    expect(await seriousAxeFindings(page)).toEqual([]);

    await button(page, 'Copy with my token').click();
    await page.getByText('Copied').waitFor();
    const command = await page.evaluate<string>('navigator.clipboard.readText()');
    const env = { PATH: dirname(requireProgram('curl')) };
    const curl = async () =>
      (await promisify(execFile)('/bin/sh', ['-c', command], { env })).stdout;
    expect(await curl()).toMatch(/idempotency-replayed: false/i);
    expect(await curl()).toMatch(/idempotency-replayed: true/i);

    await shows(
      row(page, 'my-first-key'),
      /root@example.com POST \/api\/admin\/schemas Completed 200 1 .* in 23h/,
    );
    await shows(page.getByRole('main'), 'Total keys 1 Completed 1 In flight 0');
    await shows(
      page.getByRole('region', { name: 'Last hour' }),
      'on all instances First runs 1 Replays 1 Refusals 0',
    );

    await link(page, 'my-first-key').click();
    await page.reload();
    await shows(page.getByRole('dialog'), 'content-type application/json');
    expect(await field(page, 'body').innerText()).toContain('\n  "name": "retry_demo",\n');

    await button(page, 'Clear key').click();
    await shows(page.getByRole('alertdialog'), 'with my-first-key will run again');
    await button(page, 'Cancel').click();
    expect(await curl()).toMatch(/idempotency-replayed: true/i);

    await confirm(page, 'Clear key');
    await page.getByText('No keys yet').waitFor();
    expect(await curl()).toMatch(/idempotency-replayed: false/i);

    await link(page, 'Audit log').click();
    await shows(row(page, 'idempotency.delete'), 'my-first-key root@example.com');
  }, 180_000);
});
