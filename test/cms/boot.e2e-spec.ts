import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { CmsProcess, PASSWORD, ROOT_EMAIL, type CmsOptions } from '../support/cms-process.js';
import { freePort } from '../support/network.js';
import { requireProgram } from '../support/system-packages.js';
import { DatabaseHost, ENGINES } from '../support/test-database.js';
import { eventually } from '../support/waiting.js';

const processes: CmsProcess[] = [];

async function launch(options?: CmsOptions) {
  const cms = await CmsProcess.launch(options);
  processes.push(cms);
  return cms;
}

async function start(options?: CmsOptions) {
  const cms = await launch(options);
  await cms.ready();
  return cms;
}

async function faultsOf(options: CmsOptions) {
  const cms = await launch(options);
  expect(await cms.exited).toBe(1);
  return cms.output.trim().split('\n');
}

const setupTokenOf = (cms: CmsProcess) =>
  eventually(() => cms.logs.find((line) => line.setup_token).setup_token);

afterEach(() => Promise.all(processes.splice(0).map((cms) => cms.stop())));

describe('the first start', () => {
  it('prints both addresses, the store, the setup token and a command that works', async () => {
    const cms = await start({ env: { LYEVE_SETUP_TOKEN: undefined } });
    const command = await eventually(() => cms.logs.find(({ msg }) => msg.startsWith('curl')).msg);
    const token = await setupTokenOf(cms);

    expect(cms.output).toContain(cms.adminUrl);
    expect(cms.output).toContain(cms.apiUrl);
    expect(cms.output).toMatch(/memory.*no Redis answered on the default local address/);
    expect(await ok(cms.anonymous.get('/api/admin/setup'))).toEqual({
      setup_required: true,
      token_source: 'log',
    });
    expect(statSync(join(cms.folder, 'data/onceward.db')).mode & 0o077).toBe(0);

    const shell = command.replace('curl', `${requireProgram('curl')} -s --noproxy '*'`);
    const session = JSON.parse(execFileSync('sh', ['-c', shell], { encoding: 'utf8' }));
    expect(session.user.roles).toEqual(['super_admin']);

    await cms.restart();
    await ok(cms.anonymous.withToken(session.token).get('/api/admin/auth/me'));
    expect(cms.output).not.toContain(token);
  });

  it('reads a .env that PowerShell saved, below the environment', async () => {
    const text =
      '\ufeffJWT_EXPIRY_SECS="77" # short\r\nMAX_BODY_BYTES=5\r\nIDEMPOTENCY_DATA_TTL=1h\r\n';
    const cms = await start({
      files: { '.env': Buffer.from(text, 'utf16le') },
      env: { MAX_BODY_BYTES: '9000' },
    });
    const root = await cms.setUp();

    const { settings } = await ok(root.get('/api/admin/config'));
    expect(Object.fromEntries(settings.map(({ key, value }) => [key, value]))).toMatchObject({
      JWT_EXPIRY_SECS: '77',
      MAX_BODY_BYTES: '9000',
    });
    await ok(root.post('/api/admin/tenants', { slug: 'a', name: 'A' }, { key: 'k' }));
    const row = await ok(root.get('/api/admin/idempotency/k'));
    expect((Date.parse(row.expires_at) - Date.parse(row.created_at)) / 3_600_000).toBeCloseTo(1, 1);
  });

  it('names its database', async () => {
    const cms = await start();
    await eventually(() => expect(cms.output).toMatch(/Database: SQLite, in \S+data.onceward\.db/));
  });

  it('ends cleanly on SIGTERM while it waits for its database', async () => {
    const silent = createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const { port } = silent.address() as AddressInfo;
    const connected = once(silent, 'connection');
    const cms = await launch({ env: { DATABASE_URL: `postgres://me@127.0.0.1:${port}/cms` } });
    const [socket] = await connected;
    socket.on('error', () => undefined);

    // A process that the signal's default action ends, as it doesn't end PID 1, has no exit code.
    const code = await cms.kill('SIGTERM');
    socket.destroy();
    silent.close();
    expect([code, cms.output]).toEqual([0, 'SIGTERM: stopped while starting\n']);
  });

  it('leaves out the features that LYEVE_PLUGINS does not list', async () => {
    const cms = await start({ files: { '.env': 'LYEVE_PLUGINS=rate-limit, telepathy' } });
    const root = await cms.setUp();
    const create = () => root.post('/api/admin/tenants', { slug: 'a', name: 'A' }, { key: 'k' });

    const [first, second] = [await create(), await create()];
    expect([first.status, second.status]).toEqual([201, 409]);
    expect(first.headers['idempotency-replayed']).toBeUndefined();
    expect((await root.get('/api/admin/idempotency/stats')).status).toBe(404);
    expect((await root.get('/api/admin/audit-log')).status).toBe(404);
    expect((await root.delete(`/api/admin/tenants/${first.body.id}`)).status).toBe(204);
    expect(Object.keys((await ok(root.get('/readyz'))).details)).toEqual(['database']);
    expect(cms.logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg)).toEqual([
      expect.stringContaining('"telepathy"'),
      expect.stringContaining('Idempotency-Key is ignored'),
    ]);
  });
});

describe('a start that fails', () => {
  it('reports every bad setting on a line of its own, and shows no secret', async () => {
    const env = {
      API_LISTEN_ADDR: 'nowhere',
      DATABASE_URL: 'mysql://me:hunter2@db.test/cms',
      JWT_SECRET: 'hunter2',
      REDIS_URL: 'http://:hunter2@redis.test',
      IDEMPOTENCY_LOCK_TTL: '30',
    };
    const faults = await faultsOf({ env });
    expect(faults.map((line) => /^\w+/.exec(line)![0]).sort()).toEqual(Object.keys(env).sort());
    expect(faults.join()).not.toContain('hunter2');
  });

  it('names each port that is in use', async () => {
    const { adminUrl, apiUrl } = await start();
    const env = {
      ADMIN_LISTEN_ADDR: new URL(adminUrl).host,
      API_LISTEN_ADDR: new URL(apiUrl).host,
    };
    expect(await faultsOf({ env })).toEqual([
      expect.stringMatching(/^ADMIN_LISTEN_ADDR: .* already in use$/),
      expect.stringMatching(/^API_LISTEN_ADDR: .* already in use$/),
    ]);
  });

  it('names a PostgreSQL that does not answer, without its password', async () => {
    const DATABASE_URL = `postgres://me:hunter2@127.0.0.1:${await freePort()}/cms`;
    const faults = await faultsOf({ env: { DATABASE_URL } });
    expect(faults).toEqual([expect.stringMatching(/^DATABASE_URL: .*ECONNREFUSED/)]);
    expect(faults[0]).not.toContain('hunter2');
  });

  it('names a file that is no database', async () => {
    const options = {
      files: { 'notes.txt': 'not a database '.repeat(99) },
      env: { DATABASE_URL: 'sqlite:notes.txt' },
    };
    expect(await faultsOf(options)).toEqual([
      expect.stringMatching(/^DATABASE_URL: .*notes\.txt.*not a database/),
    ]);
  });

  it('stops rather than run with a default in place of what was meant', async () => {
    const faults = await faultsOf({
      files: { '.env': '\nJWT_SECRET=sixteen-letters-and#hunter2\n' },
      env: { DATABSE_URL: 'sqlite:other.db', LYEVE_PLUGINS: 'webhooks' },
    });
    expect(faults).toEqual([
      expect.stringContaining('.env, line 2: JWT_SECRET ends at its #'),
      expect.stringMatching(/DATABSE_URL is not a setting.*Did you mean DATABASE_URL/),
      expect.stringContaining('Did you mean webhook?'),
    ]);
    expect(faults.join()).not.toMatch(/sixteen|hunter2/);
  });

  it('names a .env that it cannot use', async () => {
    const faults = await faultsOf({ files: { '.env': Buffer.from('LOG_LEVEL=warn', 'utf16le') } });
    expect(faults).toEqual(['.env holds a NUL character. Save the file as UTF-8']);
  });
});

describe.each(ENGINES)('replicas that start together on an empty %s database', (engine) => {
  let host: DatabaseHost;
  beforeAll(async () => {
    host = await DatabaseHost.start(engine);
  }, 300_000);
  afterAll(() => host.stop());

  it('agree on the setup token, the first user and the generated secrets', async () => {
    const env = { DATABASE_URL: (await host.create()).url, LYEVE_SETUP_TOKEN: undefined };
    const replicas = await Promise.all([1, 2, 3].map(() => start({ env })));
    const [setup_token, ...others] = await Promise.all(replicas.map(setupTokenOf));
    expect(others).toEqual([setup_token, setup_token]);

    const body = { email: ROOT_EMAIL, password: PASSWORD };
    const setUp = (cms: CmsProcess, token?: string) =>
      cms.anonymous.post('/api/admin/setup', { ...body, setup_token: token });
    expect((await setUp(replicas[0], 'wrong')).status).toBe(401);
    expect((await setUp(replicas[0])).status).toBe(401);
    const answers = await Promise.all(replicas.map((cms) => setUp(cms, setup_token)));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409]);

    const root = replicas[0].anonymous.withToken(
      answers.find(({ status }) => status === 201)!.body.token,
    );
    const rawKeys = new Set();
    for (const cms of replicas) {
      const created = root
        .on(cms)
        .post('/api/admin/api-keys', { name: 'CI', roles: ['viewer'] }, { key: 'k' });
      rawKeys.add((await ok(created)).raw_key);
    }
    expect(rawKeys.size).toBe(1);
  }, 120_000);
});
