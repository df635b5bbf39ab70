import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { CmsProcess, PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { DatabaseHost, ENGINES, inThisRun, type TestDatabase } from '../support/test-database.js';
import { Fixtures } from './recording.js';

const fixtures = new Fixtures('1c408bc');

/** More than one batch of the migration, and of a count. */
const ROWS = 101_000;

describe.each(inThisRun(ENGINES))("a release's long audit log on %s", (engine) => {
  let host: DatabaseHost;
  let database: TestDatabase;
  let cms: CmsProcess;

  beforeAll(async () => {
    host = await DatabaseHost.start(engine);
    database = await host.create();
    await fixtures.restore(engine, database);
    // The super admin, acting in a customer's tenant, changed themselves and another tenant.
    await database.query(`
      with recursive steps (n) as (select 1 union all select n + 1 from steps where n < ${ROWS})
      insert into audit_log
      select '0' || (1000000 + n), tenants.id, users.id, 'old.update',
        case when n = 1 then 'tenant' else 'user' end,
        case when n = 1 then users.tenant_id else users.id end, '2020-01-31T00:00:00.000Z'
      from steps, tenants, users where slug = 'acme' and email = '${ROOT_EMAIL}'`);
    cms = await CmsProcess.start({ env: { DATABASE_URL: database.url } });
  }, 300_000);
  afterAll(() => Promise.all([cms?.stop(), host?.stop()]));

  it("is named in full, with progress, but doesn't name one tenant to another", async () => {
    const names = await database.query(`
      select actor, resource_name, cast(count(*) as integer) as total from audit_log
      where action = 'old.update' group by 1, 2 order by 3`);
    expect(names).toEqual([
      { actor: ROOT_EMAIL, resource_name: null, total: 1 },
      { actor: ROOT_EMAIL, resource_name: ROOT_EMAIL, total: ROWS - 1 },
    ]);
    expect(cms.output).toContain('Migrating (audit-names)');
  });

  it('is counted exactly', async () => {
    const { token } = await ok(
      cms.anonymous.post('/api/admin/auth/login', { email: ROOT_EMAIL, password: PASSWORD }),
    );
    const admin = cms.anonymous.withToken(token).inTenant('acme');
    for (let reads = 0; reads < 2; reads++) {
      expect((await ok(admin.get('/api/admin/audit-log?action=old'))).total).toBe(ROWS);
    }
  });
});
