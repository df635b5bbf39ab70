import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const TENANTS = '/api/admin/tenants';

describe('a PostgreSQL that goes away', () => {
  const suite = useCms('postgres');
  const addTenant = (slug: string) => suite.root.post(TENANTS, { slug, name: slug }, { key: slug });

  it.each([
    ['stopped', 'kill', 'restart'],
    ['frozen', 'pause', 'resume'],
  ])('gives 503 while it is %s, and then serves again', async (slug, fail, mend) => {
    await ok(suite.root.get(TENANTS));
    await suite.host.postgres![fail]();
    const [read, write, ready, alive] = await Promise.all([
      suite.root.get(TENANTS),
      addTenant(slug),
      suite.root.get('/readyz'),
      suite.root.get('/healthz'),
    ]).finally(() => suite.host.postgres![mend]());

    expect([read, write, ready, alive].map(({ status }) => status)).toEqual([503, 503, 503, 200]);
    expect(read.body).toEqual({ error: 'the database is unavailable' });
    expect(ready.body.details.database.status).toBe('down');
    await eventually(() => ok(suite.root.get('/readyz')));
    expect((await addTenant(slug)).status).toBe(201);
  });

  it('survives the loss of a connection in the middle of a transaction', async () => {
    const release = await suite.database.blockWrites('audit_log');
    const pending = addTenant('cut');
    await eventually(async () => {
      const ended = await suite.database.query(
        `select pg_terminate_backend(pid) from pg_stat_activity where wait_event_type = 'Lock'`,
      );
      expect(ended).toHaveLength(1);
    }).finally(release);

    expect((await pending).status).toBe(503);
    expect((await addTenant('cut')).status).toBe(201);
  });
});
