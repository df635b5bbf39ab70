import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { freePort } from '../support/network.js';
import { PgBouncer } from '../support/pgbouncer.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { RedisServer } from '../support/redis-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { PATTERNS } from './fixtures/pg/patterns.js';
import { layOutNestProject, NEST_VERSIONS, nestPackages } from './support/nest-versions.js';
import { codeWith } from './support/pages.js';
import { kill, MODULE_TARBALL, Project, run, untilListening } from './support/project.js';

const PAGE = 'docs/pg-ledger.md';
const FIXTURES = 'test/package/fixtures/pg';
const POOL_SIZE = 10;

const PG = { pg: '^8.23', '@types/pg': '^8', 'pg-cursor': '^2', '@types/pg-cursor': '^2' };
const typeorm = (version: string) => ({ typeorm: version, 'pg-query-stream': '^4' });

/** By version of Nest, each library with its packages. */
const LIBRARIES: Record<number, Record<string, object>> = {
  11: { pg: PG, typeorm: typeorm('^0.3.31') },
  12: {
    pg: PG,
    typeorm: typeorm('^1.1'),
    drizzle: { 'drizzle-orm': '^0.45' },
    kysely: { kysely: '^0.28' },
    prisma: { prisma: '^7.10', '@prisma/client': '^7.10', '@prisma/adapter-pg': '^7.10' },
  },
};

let postgres: PostgresServer;
let bouncer: PgBouncer;
let redis: RedisServer;

beforeAll(async () => {
  [postgres, redis] = await Promise.all([PostgresServer.start(), RedisServer.start()]);
  bouncer = await PgBouncer.start(postgres);
});
afterAll(() => Promise.all([bouncer.stop(), redis.stop(), postgres.stop()]));

async function createDatabase() {
  const url = await postgres.createDatabase();
  await queryPostgres(
    url,
    'create table orders (id serial primary key, item text not null unique)',
  );
  return url;
}

async function post(port: number, path: string, body: { item: string; fails?: boolean }) {
  const headers = { 'content-type': 'application/json', 'idempotency-key': body.item };
  const init = { method: 'POST', headers, body: JSON.stringify(body) };
  const answer = await fetch(`http://127.0.0.1:${port}${path}`, init);
  const replayed = answer.headers.get('idempotency-replayed') === 'true';
  return { status: answer.status, replayed, body: await answer.json() };
}

describe.each(NEST_VERSIONS)('PgLedger on Nest $nest', (version) => {
  const packages = LIBRARIES[version.nest]!;
  const libraries = Object.keys(packages);
  let project: Project;

  beforeAll(async () => {
    project = new Project();
    layOutNestProject(project, version, {
      '@onceward/nestjs': `file:${MODULE_TARBALL}`,
      ...nestPackages(version, 'typeorm'),
      ...Object.assign({}, ...Object.values(packages)),
    });
    const common = ['shop.ts', 'main.ts', 'contract.ts', 'patterns.ts', 'patterns.controller.ts'];
    for (const name of [...common, ...libraries]) {
      project.copy(`${FIXTURES}/${name}`, `src/${name}`);
    }
    for (const name of ['ledger.ts', ...libraries.map((library) => `${library}/database.ts`)]) {
      project.write(`src/${name}`, codeWith(`// ${name}`, PAGE));
    }
    // Prisma's scripts download an engine that only its migrations need.
    await project.npm('install', '--ignore-scripts');
    if (packages.prisma) {
      const generate = ['node_modules/prisma/build/index.js', 'generate', '--schema=src/prisma'];
      const offline = { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
      await run(project.folder, process.execPath, generate, offline);
    }
    await project.tsc();
  });
  afterAll(() => project.remove());

  describe.each(libraries)('with %s', (library) => {
    type Shop = Awaited<ReturnType<typeof start>>;
    let url: string;
    let proxy: TcpProxy;
    let direct: Shop;
    let pooled: Shop;
    let contract: Promise<string>;

    async function start(env: Record<string, string>) {
      const port = await freePort();
      const patient = { IDEMPOTENCY_STORE_TIMEOUT: '30s' };
      const server = project.start('dist/main.js', {
        LIBRARY: library,
        PORT: `${port}`,
        ...patient,
        ...env,
      });
      await untilListening(server, port);
      return { server, port };
    }

    async function items(prefix: string) {
      const rows = await queryPostgres(url, 'select item from orders where item ^@ $1', [prefix]);
      return rows.map(({ item }) => item).sort();
    }

    beforeAll(async () => {
      // It spends most of its time waiting for a lock, so it runs beside the other tests.
      const env = { DATABASE_URL: bouncer.urlOf(await createDatabase()), REDIS_URL: redis.url };
      const args = ['--test-reporter=tap', `dist/${library}/test.js`];
      contract = run(project.folder, process.execPath, args, env).catch(String);

      [url, proxy] = await Promise.all([createDatabase(), TcpProxy.start(redis.port)]);
      [direct, pooled] = await Promise.all([
        start({
          DATABASE_URL: url,
          REDIS_URL: `redis://127.0.0.1:${proxy.port}`,
          IDEMPOTENCY_LOCK_TTL: '2s',
          HALT_AT: 'halted',
          PGAPPNAME: `direct ${library}`,
          NODE_OPTIONS: '--trace-deprecation',
        }),
        start({ DATABASE_URL: bouncer.urlOf(url), REDIS_URL: redis.url }),
      ]);
    });
    afterAll(() => Promise.all([kill(direct.server), kill(pooled.server), proxy.stop(), contract]));

    it('is set up in at most five lines', () => {
      const lines = codeWith(`// ${library}/database.ts`, PAGE).split('\n');
      expect(lines.filter((line) => !/^(import |\/\/|$)/.test(line)).length).toBeLessThanOrEqual(5);
    });

    /** Runs a pattern's route, and gives its answers and what it has stored in the end. */
    async function tryOut(name: string, hasKey: boolean, requests = 1) {
      const [id, origin] = [`${randomUUID()}.`, `http://127.0.0.1:${direct.port}`];
      const send = async () => {
        const answer = await fetch(`${origin}/patterns`, {
          method: 'POST',
          headers: {
            'content-type': 'application/json',
            ...(hasKey && { 'idempotency-key': randomUUID() }),
          },
          body: JSON.stringify({ name, id }),
          signal: AbortSignal.timeout(30_000),
        });
        return { status: answer.status, result: ((await answer.json()) as any).result };
      };
      const answers = await Promise.all(Array.from({ length: requests }, send));
      const late = await fetch(`${origin}/patterns/late`);
      const rows = async () => (await items(id)).map((item) => item.slice(id.length));
      return { answers, late: late.status, rows };
    }

    describe.each([
      ['without', false],
      ['with', true],
    ])('%s a key, a route', (_, hasKey) => {
      const patterns = PATTERNS.filter(({ only }) => only?.includes(library) ?? true);

      it.each(patterns.map((pattern) => [pattern.name, pattern] as const))(
        '%s',
        async (name, pattern) => {
          const { requests = 1, withKey = pattern } = pattern;
          const { status = 201, result, rows = [], cure } = hasKey ? withKey : pattern;
          direct.server.output = '';
          const actual = await tryOut(name, hasKey, requests);
          const log = status === 500 ? expect.any(String) : '';
          expect({ ...actual, log: direct.server.output }).toMatchObject({
            answers: Array(requests).fill({ status, result }),
            late: 200,
            log,
          });
          // Without a key, nothing awaits a callback that follows the library's commit.
          await eventually(async () => expect(await actual.rows()).toEqual(rows.toSorted()));
          if (cure) await eventually(() => expect(direct.server.output).toMatch(cure));
        },
      );

      it('writes again after its connections have died, and then been read-only', async () => {
        const write = async () => (await tryOut(PATTERNS.at(-1)!.name, hasKey)).answers[0]!.status;
        await fetch(`http://127.0.0.1:${direct.port}/patterns/primary/former`);
        await queryPostgres(
          url,
          'select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = $1',
          [`direct ${library}`],
        );
        direct.server.output = '';
        await eventually(async () =>
          expect([await write(), direct.server.output]).toEqual([
            500,
            expect.stringContaining('read-only'),
          ]),
        );
        await fetch(`http://127.0.0.1:${direct.port}/patterns/primary/new`);
        await eventually(async () => expect(await write()).toBe(201));
      });
    });

    it.each(['directly', 'behind PgBouncer'])(
      'serves a burst of ten times its pool, %s',
      async (way) => {
        const { port } = way === 'directly' ? direct : pooled;
        const burst = randomUUID();
        const orders = Array.from({ length: 10 * POOL_SIZE }, (_, index) => ({
          item: `${burst}-${index}`,
          fails: index % 4 === 0,
        }));
        const answers = await Promise.all(orders.map((order) => post(port, '/orders/busy', order)));
        const placed = { status: 201, body: { duplicate: 'refused', seen: true } };
        expect(answers).toMatchObject(
          orders.map(({ fails }) => (fails ? { status: 500 } : placed)),
        );
        const kept = orders.flatMap(({ item, fails }) => (fails ? [] : [item, `${item} inner`]));
        expect(await items(burst)).toEqual(kept.sort());
      },
    );

    it('writes once through a kill before the commit, before the save, and after it', async () => {
      const names = ['halted', 'unsaved', 'saved'].map((name) => `${name}-${randomUUID()}`);
      const [halted, unsaved, saved] = names as [string, string, string];
      const send = ({ port }: Shop, item: string) => post(port, '/orders', { item });
      expect(await send(direct, saved)).toMatchObject({ status: 201, replayed: false });
      const lost = [expect(send(direct, halted)).rejects.toThrow()];
      await once(direct.server, 'message');
      await new Promise<void>((saving) => {
        proxy.onRequest = (chunk) => {
          // Only the save has the answer in it.
          proxy.dropRequests ||= chunk.includes(JSON.stringify({ item: unsaved }));
          if (proxy.dropRequests) saving();
        };
        lost.push(expect(send(direct, unsaved)).rejects.toThrow());
      });
      await kill(direct.server);
      await Promise.all(lost);
      expect(await Promise.all(names.map(items))).toEqual([[], [unsaved], [saved]]);

      const retry = (item: string, replayed: boolean) =>
        eventually(async () =>
          expect(await send(pooled, item)).toEqual({ status: 201, replayed, body: { item } }),
        );
      await Promise.all([retry(halted, false), retry(unsaved, true), retry(saved, true)]);
      await redis.command('flushall');
      await Promise.all(names.map((item) => retry(item, true)));
      expect(await Promise.all(names.map(items))).toEqual(names.map((item) => [item]));
    });

    it('passes the ledger contract with probes, and its own cases, behind PgBouncer', async () => {
      const output = await contract;
      expect(output).toMatch(
        /^TAP[^]*ok \d+ - gives up waiting for a lock[^]*# fail 0\n# cancelled 0\n/,
      );
    });
  });
});
