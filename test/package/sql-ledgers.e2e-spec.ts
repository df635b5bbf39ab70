import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { requireCondaNode } from '../support/conda-packages.js';
import { MySqlServer, queryMySql } from '../support/mysql-server.js';
import { freePort } from '../support/network.js';
import { PgBouncer } from '../support/pgbouncer.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { RedisServer } from '../support/redis-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { PATTERNS } from './fixtures/sql/patterns.js';
import { layOutNestProject, NEST_VERSIONS, nestPackages } from './support/nest-versions.js';
import { codeWith } from './support/pages.js';
import { kill, MODULE_TARBALL, Project, ROOT, run, untilListening } from './support/project.js';

const PAGE = 'docs/module/ledgers.md';
const FIXTURES = 'test/package/fixtures';
const COMMON = ['shop.ts', 'main.ts', 'contract.ts', 'patterns.ts', 'patterns.controller.ts'];
const POOL_SIZE = 10;

const PG = { pg: '^8.23', '@types/pg': '^8', 'pg-cursor': '^2', '@types/pg-cursor': '^2' };
const DRIVERS = { ...PG, 'pg-query-stream': '^4', mysql2: '^3.27' };

type ServerName = 'postgres' | 'mysql' | 'mariadb';

/** By version of Nest, the packages to install, and the libraries to try on each server. */
const INSTALLS: Record<number, { packages: object } & Record<ServerName, string[]>> = {
  11: {
    packages: { typeorm: '^0.3.31', 'typeorm-transactional': '^0.5' },
    postgres: ['pg', 'typeorm', 'typeorm-transactional'],
    mysql: [],
    mariadb: ['typeorm'],
  },
  12: {
    packages: {
      typeorm: '^1.1',
      'drizzle-orm': '^0.45',
      kysely: '^0.28',
      knex: '^3.3',
      ...{ prisma: '^7.10', '@prisma/client': '^7.10', '@prisma/adapter-pg': '^7.10' },
      ...{
        '@mikro-orm/core': '^7.2',
        '@mikro-orm/postgresql': '^7.2',
        '@mikro-orm/nestjs': '^7.1',
      },
      ...{ sequelize: '^6.37', 'sequelize-typescript': '^2.1', '@nestjs/sequelize': '^12' },
      ...{ 'nestjs-cls': '^6.3', '@nestjs-cls/transactional': '^3.3' },
      '@nestjs-cls/transactional-adapter-typeorm': '^1.4',
    },
    postgres: [
      'pg',
      'typeorm',
      'drizzle',
      'kysely',
      'prisma',
      'knex',
      'mikro-orm',
      'sequelize',
      'nestjs-cls',
    ],
    mysql: ['mysql2', 'typeorm'],
    mariadb: ['drizzle', 'kysely'],
  },
};

/** These stand on TypeORM's set-up. */
const ON_TYPEORM = ['nestjs-cls', 'typeorm-transactional'];

interface Database {
  /** Gives the URL of a new database with the shop's tables. */
  create(): Promise<string>;
  /** The same database, behind a pooler if it has one. */
  pooled(url: string): string;
  items(url: string, prefix: string): Promise<{ item: string }[]>;
  /** Ends at least the connections of the process that has this name. */
  killConnections(url: string, application: string): Promise<unknown>;
  /** A pooler keeps each database's connections open, and those of all libraries would be too many. */
  emptyPooler?(): Promise<unknown>;
}

const started: { stop(): unknown }[] = [];
let redis: RedisServer;

async function startPostgres(): Promise<Database> {
  const server = await PostgresServer.start();
  const bouncer = await PgBouncer.start(server);
  started.push(bouncer, server);
  const KILL =
    'select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = $1';
  return {
    async create() {
      const url = await server.createDatabase();
      await queryPostgres(
        url,
        'create table orders (id serial primary key, item text not null unique)',
      );
      return url;
    },
    pooled: (url) => bouncer.urlOf(url),
    items: (url, prefix) =>
      queryPostgres(url, 'select item from orders where item ^@ $1', [prefix]),
    killConnections: (url, application) => queryPostgres(url, KILL, [application]),
    emptyPooler: () =>
      queryPostgres(
        server.urlOf('postgres'),
        "select pg_terminate_backend(pid) from pg_stat_activity where datname like 'test%'",
      ),
  };
}

async function startMySql(flavour: 'mysql' | 'mariadb'): Promise<Database> {
  const server = await MySqlServer.start(flavour);
  started.push(server);
  const TABLES = `create table orders (id int auto_increment primary key, item varchar(200) not null unique);
    create table locks (id int primary key); insert into locks values (1)`;
  return {
    async create() {
      const url = await server.createDatabase();
      await queryMySql(url, TABLES);
      return url;
    },
    pooled: (url) => url,
    items: (url, prefix) =>
      queryMySql(url, 'select item from orders where item like ?', [`${prefix}%`]),
    async killConnections(url) {
      const others =
        'select id from information_schema.processlist where db = database() and id <> connection_id()';
      for (const { id } of await queryMySql(url, others))
        await queryMySql(url, `kill ${id}`).catch(String);
    },
  };
}

/** Each server starts with its first library. */
const databases: Partial<Record<ServerName, Promise<Database>>> = {};
const databaseOn = (server: ServerName) =>
  (databases[server] ??= server === 'postgres' ? startPostgres() : startMySql(server));

beforeAll(async () => void started.push((redis = await RedisServer.start())));
afterAll(() => Promise.all(started.map((server) => server.stop())));

/** The first comment of a block of the page. */
const titleOf = (folder: string, file: string) =>
  `// ${folder === 'pg' ? '' : `${folder}/`}${file}`;

/** Gives the project a shop on one driver, with the page's own set-up of each library. */
function layOutShop(project: Project, folder: string, libraries: string[]) {
  for (const name of [...COMMON, 'driver.ts', ...libraries]) {
    for (const from of [`${FIXTURES}/sql/${name}`, `${FIXTURES}/${folder}/${name}`]) {
      if (existsSync(join(ROOT, from))) project.copy(from, `src/${folder}/${name}`);
    }
  }
  const setUps = libraries
    .filter((library) => !ON_TYPEORM.includes(library))
    .map((library) => `${library}/database.ts`);
  for (const file of ['ledger.ts', ...setUps])
    project.write(`src/${folder}/${file}`, codeWith(titleOf(folder, file), PAGE));
}

async function post(port: number, path: string, body: { item: string; fails?: boolean }) {
  const headers = { 'content-type': 'application/json', 'idempotency-key': body.item };
  const init = { method: 'POST', headers, body: JSON.stringify(body) };
  const answer = await fetch(`http://127.0.0.1:${port}${path}`, init);
  const replayed = answer.headers.get('idempotency-replayed') === 'true';
  return { status: answer.status, replayed, body: await answer.json() };
}

describe.each(NEST_VERSIONS)('The SQL ledgers on Nest $nest', (version) => {
  const { packages, ...libraries } = INSTALLS[version.nest]!;
  const pairs = Object.entries(libraries).flatMap(([server, names]) =>
    names.map((library) => [library, server as ServerName] as const),
  );
  let project: Project;

  beforeAll(async () => {
    project = new Project();
    layOutNestProject(project, version, {
      '@onceward/nestjs': `file:${MODULE_TARBALL}`,
      ...nestPackages(version, 'typeorm'),
      ...DRIVERS,
      ...packages,
    });
    layOutShop(project, 'pg', libraries.postgres);
    layOutShop(project, 'mysql', [...libraries.mysql, ...libraries.mariadb]);
    // Prisma's scripts download an engine that only its migrations need.
    await project.npm('install', '--ignore-scripts');
    if ('prisma' in packages) {
      const generate = ['node_modules/prisma/build/index.js', 'generate', '--schema=src/pg/prisma'];
      const offline = { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
      await run(project.folder, process.execPath, generate, offline);
    }
    await project.tsc();
  });
  afterAll(() => project.remove());

  describe.each(pairs)('with %s on %s', (library, server) => {
    const [folder, kind] = server === 'postgres' ? ['pg', 'PostgreSQL'] : ['mysql', 'MySQL'];
    const isMeant = (names: string[]) => names.includes(library) || names.includes(kind);
    let database: Database;
    let node: string;
    type Shop = Awaited<ReturnType<typeof start>>;
    let url: string;
    let proxy: TcpProxy;
    let direct: Shop;
    let pooled: Shop;
    let contract: Promise<string>;

    async function start(env: Record<string, string>) {
      const port = await freePort();
      const patient = { IDEMPOTENCY_STORE_TIMEOUT: '30s' };
      const server = project.startProgram(node, [`dist/${folder}/main.js`], {
        LIBRARY: library,
        PORT: `${port}`,
        ...patient,
        ...env,
      });
      await untilListening(server, port);
      return { server, port };
    }

    async function items(prefix: string) {
      return (await database.items(url, prefix)).map(({ item }) => item).sort();
    }

    beforeAll(async () => {
      database = await databaseOn(server);
      node = library === 'mikro-orm' ? requireCondaNode(22) : process.execPath;
      // It spends most of its time waiting for a lock, so it runs beside the other tests.
      const env = { DATABASE_URL: database.pooled(await database.create()), REDIS_URL: redis.url };
      const args = ['--test-reporter=tap', `dist/${folder}/${library}/test.js`];
      contract = run(project.folder, node, args, env).catch(String);

      [url, proxy] = await Promise.all([database.create(), TcpProxy.start(redis.port)]);
      [direct, pooled] = await Promise.all([
        start({
          DATABASE_URL: url,
          REDIS_URL: `redis://127.0.0.1:${proxy.port}`,
          IDEMPOTENCY_LOCK_TTL: '2s',
          HALT_AT: 'halted',
          PGAPPNAME: `direct ${library}`,
          NODE_OPTIONS: '--trace-deprecation',
        }),
        start({ DATABASE_URL: database.pooled(url), REDIS_URL: redis.url }),
      ]);
    });
    afterAll(async () => {
      await Promise.all([kill(direct.server), kill(pooled.server), proxy.stop(), contract]);
      await database.emptyPooler?.();
    });

    it('is set up in at most five lines', () => {
      const lines = codeWith(
        titleOf(folder, `${ON_TYPEORM.includes(library) ? 'typeorm' : library}/database.ts`),
        PAGE,
      ).split('\n');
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
      const patterns = PATTERNS.filter(
        ({ only = [library], except = [] }) => isMeant(only) && !isMeant(except),
      );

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
        await database.killConnections(url, `direct ${library}`);
        direct.server.output = '';
        await eventually(async () =>
          expect([await write(), direct.server.output]).toEqual([
            500,
            expect.stringMatching(/read.only/i),
          ]),
        );
        await fetch(`http://127.0.0.1:${direct.port}/patterns/primary/new`);
        await eventually(async () => expect(await write()).toBe(201));
      });
    });

    it.each(server === 'postgres' ? ['directly', 'behind PgBouncer'] : ['directly'])(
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

    it('passes the ledger contract with probes, and its own cases', async () => {
      const output = await contract;
      expect(output).toMatch(
        /^TAP[^]*ok \d+ - gives up waiting for a lock[^]*# fail 0\n# cancelled 0\n/,
      );
    });
  });
});
