import { afterAll, beforeAll } from '@jest/globals';
import type { ApiClient } from './api-client.js';
import { CmsProcess, type CmsOptions } from './cms-process.js';
import { DatabaseHost, type EngineOrPooler, type TestDatabase } from './test-database.js';

export { ENGINES, ENGINES_AND_POOLER, inThisRun } from './test-database.js';

const BOOT_TIMEOUT_MS = 300_000;

export interface CmsSuite {
  host: DatabaseHost;
  database: TestDatabase;
  cms: CmsProcess;
  /** The first super admin. */
  root: ApiClient;
  /** Starts another process on the same database. It is stopped with the suite. */
  replica(options?: CmsOptions): Promise<CmsProcess>;
}

/**
 * One set-up CMS for the enclosing `describe`, as in
 * `describe.each(inThisRun(ENGINES))('users on %s', (engine) => { const suite = useCms(engine); … })`.
 * Its members exist once the tests run.
 */
export function useCms(engine: EngineOrPooler, options: CmsOptions | (() => CmsOptions) = {}) {
  const processes: CmsProcess[] = [];
  const suite = {
    async replica(own: CmsOptions = {}) {
      const shared = typeof options === 'function' ? options() : options;
      const env = { DATABASE_URL: suite.database.url, ...shared.env, ...own.env };
      const cms = await CmsProcess.start({ ...shared, ...own, env });
      processes.push(cms);
      return cms;
    },
  } as CmsSuite;

  beforeAll(async () => {
    suite.host = await DatabaseHost.start(engine);
    suite.database = await suite.host.create();
    suite.cms = await suite.replica();
    suite.root = await suite.cms.setUp();
  }, BOOT_TIMEOUT_MS);

  afterAll(async () => {
    await Promise.all(processes.map((cms) => cms.stop()));
    await suite.host?.stop();
  });

  return suite;
}
