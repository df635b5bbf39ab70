import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { mongo } from 'mongoose';
import { ApiClient, ok } from '../support/api-client.js';
import { MongoServer } from '../support/mongo-server.js';
import { freePort } from '../support/network.js';
import { RedisServer } from '../support/redis-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { PATTERNS } from './fixtures/mongoose/patterns.js';
import { layOutNestProject, NEST_VERSIONS, nestPackages } from './support/nest-versions.js';
import { codeWith } from './support/pages.js';
import { kill, MODULE_TARBALL, Project, run, untilListening } from './support/project.js';

const SET_UP = codeWith('// mongoose/database.ts', 'docs/module/ledgers.md');
const POOL_SIZE = 10;
/** By version of Nest. */
const MONGOOSE: Record<number, string> = { 11: '~8.19', 12: '^9' };

let server: MongoServer;
let redis: RedisServer;

beforeAll(async () => {
  [server, redis] = await Promise.all([MongoServer.start(), RedisServer.start()]);
});
afterAll(() => Promise.all([server.stop(), redis.stop()]));

it('is set up in at most five lines', () => {
  const lines = SET_UP.split('\n').filter((line) => !/^(import |\/\/|$)/.test(line));
  expect(lines.length).toBeLessThanOrEqual(5);
});

describe.each(NEST_VERSIONS)('MongoLedger on Nest $nest', (version) => {
  type Shop = Awaited<ReturnType<typeof start>>;
  const project = new Project();
  let client: mongo.MongoClient;
  let proxy: TcpProxy;
  let doomed: Shop;
  let shop: Shop;
  let contract: Promise<string>;

  async function start(env: Record<string, string>) {
    const port = await freePort();
    const patient = { IDEMPOTENCY_STORE_TIMEOUT: '30s' };
    const child = project.start('dist/main.js', { PORT: `${port}`, ...patient, ...env });
    await untilListening(child, port);
    const url = `http://127.0.0.1:${port}`;
    return { child, api: new ApiClient({ adminUrl: url, apiUrl: url }) };
  }

  async function place({ api }: Shop, item: string) {
    const { status, headers, body } = await api.post('/orders', { item }, { key: item });
    return { status, replayed: headers['idempotency-replayed'] === 'true', body };
  }

  const orders = () => client.db().collection('orders');
  const stored = (prefix: string) =>
    orders()
      .find({ item: RegExp(`^${prefix}`) })
      .toArray();
  const countOf = async (prefix: string) => (await stored(prefix)).length;

  beforeAll(async () => {
    layOutNestProject(project, version, {
      '@onceward/nestjs': `file:${MODULE_TARBALL}`,
      ...nestPackages(version, 'mongoose'),
      mongoose: MONGOOSE[version.nest],
    });
    project.copy('test/package/fixtures/mongoose', 'src');
    project.write('src/database.ts', SET_UP);
    await project.npm('install');
    await project.tsc();

    // It spends most of its time waiting for a lock, so it runs beside the other tests.
    const env = { DATABASE_URL: server.createDatabase(), IDEMPOTENCY_STORE: 'database' };
    const args = ['--test-reporter=tap', '--test-force-exit', 'dist/test.js'];
    contract = run(project.folder, process.execPath, args, env).catch(String);

    const DATABASE_URL = `${server.createDatabase()}&maxPoolSize=${POOL_SIZE}`;
    client = new mongo.MongoClient(DATABASE_URL);
    proxy = await TcpProxy.start(redis.port);
    const halting = { IDEMPOTENCY_LOCK_TTL: '2s', HALT_AT: 'halted' };
    [doomed, shop] = await Promise.all([
      start({ DATABASE_URL, REDIS_URL: `redis://127.0.0.1:${proxy.port}`, ...halting }),
      start({ DATABASE_URL, REDIS_URL: redis.url }),
    ]);
  });
  afterAll(() => Promise.all([project.remove(), client?.close(), proxy?.stop()]));

  describe.each([
    ['without', false],
    ['with', true],
  ])('%s a key, a route', (_, hasKey) => {
    it.each(PATTERNS.map((pattern) => [pattern.name, pattern] as const))(
      '%s',
      async (name, pattern) => {
        const { requests = 1, given, withKey = pattern } = pattern;
        const { status = 201, result, rows = [], cure } = hasKey ? withKey : pattern;
        const id = `${randomUUID()}.`;
        if (given) await orders().insertOne({ item: id + given, count: 0 });
        shop.child.output = '';
        const send = async () => {
          const answer = await shop.api.post(
            '/patterns',
            { name, id },
            hasKey ? { key: randomUUID() } : {},
          );
          return { status: answer.status, result: answer.body.result };
        };

        const answers = await Promise.all(Array.from({ length: requests }, send));
        const late = await shop.api.get('/late');
        expect({ answers, late: late.status, log: shop.child.output }).toEqual({
          answers: Array(requests).fill({ status, result }),
          late: 200,
          log: status === 500 ? expect.any(String) : '',
        });
        const found = (await stored(id)).map(({ item, count = '' }) =>
          `${item.slice(id.length)} ${count}`.trim(),
        );
        expect(found.sort()).toEqual(rows.toSorted());
        if (cure) await eventually(() => expect(shop.child.output).toMatch(cure));
      },
    );
  });

  it('serves a burst of ten times its pool', async () => {
    const burst = randomUUID();
    const items = Array.from({ length: 10 * POOL_SIZE }, (_, index) => `${burst}-${index}`);
    const answers = await Promise.all(items.map((item) => place(shop, item)));
    expect(answers).toEqual(
      items.map((item) => ({ status: 201, replayed: false, body: { item } })),
    );
    expect(await countOf(burst)).toBe(items.length);
  });

  it('lists a failed workflow with its steps, and undoes it when an operator cancels it', async () => {
    const [item, workflows] = [randomUUID(), '/api/admin/idempotency/ops/workflows'];
    expect((await shop.api.post('/reservations', { item }, { key: item })).status).toBe(500);
    const { data } = await ok(shop.api.get(`${workflows}?state=failed`));
    expect(data).toMatchObject([{ key: item, error: expect.stringContaining('no courier') }]);
    expect([data[0].steps[0].name, await countOf(item)]).toEqual(['reserve', 1]);
    expect((await shop.api.post(`${workflows}/${data[0].id}/cancel`)).status).toBe(202);
    await eventually(async () => expect((await ok(shop.api.get(workflows))).data).toEqual([]));
    expect(await countOf(item)).toBe(0);
  });

  it('writes once through a kill before the commit, before the save, and after it', async () => {
    const items = ['halted', 'unsaved', 'saved'].map((name) => `${name}-${randomUUID()}`);
    const [halted, unsaved, saved] = items as [string, string, string];
    expect(await place(doomed, saved)).toMatchObject({ status: 201, replayed: false });
    const lost = [place(doomed, halted).catch(() => 'lost')];
    await once(doomed.child, 'message');
    await new Promise<void>((saving) => {
      proxy.onRequest = (chunk) => {
        // Only the save has the answer in it.
        proxy.dropRequests ||= chunk.includes(JSON.stringify({ item: unsaved }));
        if (proxy.dropRequests) saving();
      };
      lost.push(place(doomed, unsaved).catch(() => 'lost'));
    });
    await kill(doomed.child);
    expect(await Promise.all([...lost, ...items.map(countOf)])).toEqual(['lost', 'lost', 0, 1, 1]);

    // The dead process's transaction has the halted item locked, until the other ends it.
    const retry = (item: string, replayed: boolean) =>
      eventually(async () =>
        expect(await place(shop, item)).toEqual({ status: 201, replayed, body: { item } }),
      );
    await Promise.all(items.map((item) => retry(item, item !== halted)));
    await redis.command('flushall');
    await Promise.all(items.map((item) => retry(item, true)));
    expect(await Promise.all(items.map(countOf))).toEqual([1, 1, 1]);
  });

  it('passes the contracts of the ledger, the outbox and the store, and refuses a second connection', async () => {
    expect(await contract).toMatch(
      /^TAP[^]*ok \d+ - gives up waiting for a lock[^]*ok \d+ - stops the boot[^]*# fail 0\n# cancelled 0\n/,
    );
  });
});
