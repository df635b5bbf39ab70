import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { useCms } from '../support/cms-suite.js';
import { freePort } from '../support/network.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';
import {
  button,
  field,
  IDEMPOTENCY_PAGE,
  link,
  seriousAxeFindings,
  shows,
  useBrowser,
} from './browser.js';

describe('what the Idempotency page says of the store', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  let redis: RedisServer;

  beforeAll(async () => {
    redis = await RedisServer.start();
  });
  afterAll(() => redis.stop());

  async function pageOn(env: Record<string, string>) {
    const cms = await suite.replica({ env });
    return { cms, page: await browser.signedIn(cms.adminUrl, IDEMPOTENCY_PAGE) };
  }

  it('warns of a degraded store, and says what to do', async () => {
    const port = await freePort();
    const { page } = await pageOn({ REDIS_URL: `redis://127.0.0.1:${port}` });
    await shows(page.getByRole('alert'), /The store is degraded.*correct REDIS_URL, then restart/);
    await shows(
      field(page, 'Store'),
      new RegExp(`Memory Shared No .*no Redis answered at 127.0.0.1:${port}`),
    );
    expect(await seriousAxeFindings(page)).toEqual([]);
  });

  it('follows a Redis that goes away and comes back', async () => {
    browser.expectFailures(503);
    const { page } = await pageOn({ REDIS_URL: redis.url });
    await shows(field(page, 'Store'), /Retries are safe.*Store Redis Shared Yes/);

    await redis.kill();
    await shows(page.getByRole('alert'), /The store is unreachable.*Check that Redis is running/);
    await page.reload();
    await shows(
      field(page, 'Store'),
      new RegExp(`unreachable.*Store Redis .*127.0.0.1:${redis.port}`),
    );
    expect(await seriousAxeFindings(page)).toEqual([]);

    await redis.restart();
    await shows(field(page, 'Store'), 'Retries are safe');
  }, 120_000);

  it('says so when a feature is off', async () => {
    browser.expectFailures(404);
    const { page } = await pageOn({ LYEVE_PLUGINS: 'rate-limit' });
    await shows(page.getByRole('main'), /Idempotency is turned off.*LYEVE_PLUGINS/);
    await link(page, 'Audit log').click();
    await shows(page.getByRole('main'), 'The audit log is turned off');
  });

  it('stops calling retries safe when the server stops answering', async () => {
    browser.expectFailures('net::ERR_');
    const { cms, page } = await pageOn({});
    await shows(field(page, 'Store'), 'Retries are safe');
    await cms.kill();
    // The chart, the list and the store are asked apart, and any of them may be the first to fail.
    await button(page, 'Try again').first().waitFor();
    await shows(page.getByRole('main'), 'The server did not answer');
    await eventually(async () => expect(await page.getByText('Retries are safe').count()).toBe(0));
  });
});
