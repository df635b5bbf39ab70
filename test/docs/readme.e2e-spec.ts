import { afterEach, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';
import { runQuickstart } from '../support/quickstart.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';

describe("the README's quickstart", () => {
  let cms: CmsProcess;
  let redis: RedisServer | undefined;
  afterEach(() => Promise.all([cms.stop(), redis?.stop()]));

  it.each(['memory', 'redis'])('works as written, with keys in %s', async (backend) => {
    redis = backend === 'redis' ? await RedisServer.start() : undefined;
    cms = await CmsProcess.start({
      env: { LYEVE_SETUP_TOKEN: undefined },
      redirects: redis && { 'localhost:6379': redis.port },
    });
    const token = await eventually(() => cms.logs.find((line) => line.setup_token).setup_token);

    const [first, replay, , stats, , again] = await runQuickstart(cms.adminUrl, cms.apiUrl, token);
    expect(replay).toEqual(first);
    expect(stats.backend).toMatchObject({ backend, reason: expect.stringContaining('Redis') });

    await cms.restart();
    const credentials = { email: 'admin@example.com', password: 'a-long-password' };
    const session = await ok(cms.anonymous.post('/api/admin/auth/login', credentials));
    const entries = await ok(cms.anonymous.withToken(session.token).get('/api/v1/content/post'));
    expect(entries).toEqual([again, first]);
  });
});
