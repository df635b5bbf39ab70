import { chmodSync, chownSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { Certificate } from '../support/certificate.js';
import { CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { queryPostgres, unprivileged } from '../support/postgres-server.js';
import { eventually } from '../support/waiting.js';

const TENANTS = '/api/admin/tenants';
const NOTES = '/api/v1/content/note';
const NOTE = { name: 'note', fields: [{ name: 'text', field_type: 'text' }] };

const suite = useCms('postgres', { env: { DATABASE_MAX_CONNECTIONS: '7' } });

async function refusalOf(DATABASE_URL: string) {
  const cms = await CmsProcess.launch({ env: { DATABASE_URL } });
  expect(await cms.exited).toBe(1);
  await cms.stop();
  return cms.output;
}

it("serves other tenants and probes while one tenant's requests wait for a lock", async () => {
  const { root, database } = suite;
  await ok(root.post(TENANTS, { slug: 'noisy', name: 'Noisy' }));
  const headers = { 'x-tenant-id': 'noisy' };
  for (const options of [{}, { headers }]) await ok(root.post('/api/admin/schemas', NOTE, options));
  const waiters = `select from pg_stat_activity where wait_event_type = 'Lock'`;

  const release = await database.blockWrites('tenants');
  const blocked = Array.from({ length: 30 }, (_, n) =>
    root.post(TENANTS, { slug: `t${n}`, name: 'x' }, { headers, key: `t${n}` }),
  );
  let settled = false;
  void Promise.race(blocked).then(() => (settled = true));
  await eventually(async () => expect(await database.query(waiters)).toHaveLength(4));

  await ok(root.post(NOTES, { data: { text: 'quiet' } }, { key: 'quiet' }));
  await ok(root.get('/readyz'));
  expect([settled, (await database.query(waiters)).length]).toEqual([false, 4]);
  await release();
  expect(new Set((await Promise.all(blocked)).map(({ status }) => status))).toEqual(new Set([201]));
});

it('takes concurrent updates where transactions are serializable by default', async () => {
  const { url, query } = await suite.host.create();
  await query(
    `alter database ${url.split('/').at(-1)} set default_transaction_isolation = serializable`,
  );
  const root = await (await suite.replica({ env: { DATABASE_URL: url } })).setUp();
  await ok(root.post('/api/admin/schemas', NOTE));
  const { id } = await ok(root.post(NOTES, { data: { text: 'first' } }));

  const updates = Array.from({ length: 8 }, (_, n) =>
    root.put(`${NOTES}/${id}`, { data: { text: `${n}` } }),
  );
  expect((await Promise.all(updates)).map(({ status }) => status)).toEqual(Array(8).fill(200));
});

it('takes the password from PGPASSWORD, as Compose gives it', async () => {
  const { url, query } = await suite.host.create();
  const PGPASSWORD = 'p@ss/w#rd';
  await query(`create role guarded superuser login password '${PGPASSWORD}'`);
  const [{ hba_file: rules }] = await query('show hba_file');
  writeFileSync(rules, `host all guarded all scram-sha-256\n${readFileSync(rules, 'utf8')}`);
  await query('select pg_reload_conf()');
  const DATABASE_URL = url.replace('onceward@', 'guarded@');
  await eventually(() =>
    expect(queryPostgres(DATABASE_URL, 'select 1')).rejects.toThrow('password'),
  );

  await suite.replica({ env: { DATABASE_URL, PGPASSWORD } });
});

describe('a LATIN1 database', () => {
  const create = async (name: string) => {
    await suite.database.query(`create database ${name} encoding 'LATIN1' template template0`);
    return suite.host.postgres!.urlOf(name);
  };

  it('is refused while it is new, with the cure', async () => {
    expect(await refusalOf(await create('fresh'))).toMatch(/encoding is LATIN1.*encoding 'UTF8'/);
  });

  it('still opens if it is in use, with a warning, and says why it refuses a character', async () => {
    const DATABASE_URL = await create('used');
    await queryPostgres(
      DATABASE_URL,
      'create table migrations (name text primary key, applied_at text)',
    );
    const cms = await suite.replica({ env: { DATABASE_URL } });
    const root = await cms.setUp();

    await ok(root.post(TENANTS, { slug: 'fits', name: 'é' }));
    const refusal = await root.post(TENANTS, { slug: 'lacks', name: '€' });
    expect(refusal).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining('encoding') },
    });
    expect(cms.output).toMatch(/encoding is LATIN1.*restore a dump/);
  });
});

describe('a server whose certificate has a private CA', () => {
  const certificate = new Certificate();
  afterAll(() => certificate.remove());

  it('is refused with the cure, which works', async () => {
    const { file, keyFile } = certificate;
    const { url, query } = suite.database;
    const owner = unprivileged();
    chmodSync(dirname(file), 0o755);
    if (owner) chownSync(keyFile, owner.uid, owner.gid);
    for (const [name, value] of Object.entries({
      ssl_cert_file: file,
      ssl_key_file: keyFile,
      ssl: 'on',
    })) {
      await query(`alter system set ${name} = '${value}'`);
    }
    await query('select pg_reload_conf()');
    await eventually(() => queryPostgres(`${url}?sslmode=no-verify`, 'select 1'));

    expect(await refusalOf(`${url}?sslmode=require`)).toMatch(/self-signed.*sslrootcert=/);
    await suite.replica({ env: { DATABASE_URL: `${url}?sslmode=require&sslrootcert=${file}` } });
    expect(await query('select from pg_stat_ssl where ssl')).not.toEqual([]);
  });
});
