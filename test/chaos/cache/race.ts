import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { ok, type ApiClient } from '../../support/api-client.js';
import { CmsProcess } from '../../support/cms-process.js';
import { RedisServer } from '../../support/redis-server.js';
import { DatabaseHost } from '../../support/test-database.js';

const READERS = 16;
/** Writers keep to this pace, so that hits and misses are both common on any machine. */
const READS_A_WRITE = 40;
const WITHOUT_INVALIDATION = fileURLToPath(new URL('without-invalidation.mjs', import.meta.url));

/** A number that one writer raises by one with each write, and the reads that show it. */
interface Counter {
  write(client: ApiClient, value: number): Promise<unknown>;
  readonly views: Record<string, (body: any) => number>;
}

export interface RacePlan {
  readonly reads: number;
  readonly limitMs: number;
  readonly invalidation: boolean;
}

async function makeCounters(root: ApiClient): Promise<Counter[]> {
  const define = async (name: string, field: object = { name: 'n', field_type: 'number' }) => {
    await ok(root.post('/api/admin/schemas', { name, fields: [field], public_read: true }));
    return `/api/v1/content/${name}`;
  };
  const add = async (url: string, data: object) => (await ok(root.post(url, { data }))).id;
  const [pages, authors, notes] = [
    await define('page'),
    await define('author'),
    await define('note'),
  ];
  const posts = await define('post', {
    name: 'author',
    field_type: 'relation',
    relation_to: 'author',
    relation_type: 'belongs_to',
  });
  const [page, author] = [await add(pages, { n: 0 }), await add(authors, { n: 0 })];
  const post = await add(posts, { author });
  return [
    {
      write: (client, n) => ok(client.put(`${pages}/${page}`, { data: { n } })),
      views: {
        [pages]: ([entry]) => entry.data.n,
        [`${pages}/${page}`]: ({ data }) => data.n,
      },
    },
    {
      write: (client, n) => ok(client.put(`${authors}/${author}`, { data: { n } })),
      views: {
        [`${posts}?populate=author`]: ([entry]) => entry.data.author.n,
        [`${posts}/${post}/relations/author`]: ({ data }) => data[0].data.n,
      },
    },
    {
      write: (client, n) => ok(client.post(notes, { data: { n } }, { key: `note-${n}` })),
      views: { [`${notes}/count`]: ({ total }) => total },
    },
  ];
}

async function race(replicas: CmsProcess[], plan: RacePlan) {
  const root = await replicas[0]!.setUp();
  const counters = (await makeCounters(root)).map((counter) => ({ ...counter, answered: 0 }));
  const views = counters.flatMap((counter) =>
    Object.entries(counter.views).map(([url, valueIn]) => ({ counter, url, valueIn })),
  );
  const report = { reads: 0, hits: 0, writes: 0, stale: [] as string[] };
  let deadline = Date.now() + plan.limitMs;
  const goesOn = () => report.reads < plan.reads && Date.now() < deadline;

  const writers = counters.map(async (counter) => {
    while (goesOn()) {
      const value = counter.answered + 1;
      await counter.write(root.on(replicas[value % replicas.length]!), value);
      counter.answered = value;
      report.writes++;
      while (goesOn() && report.reads < value * READS_A_WRITE) await sleep(1);
    }
  });
  const readers = Array.from({ length: READERS }, async (_, reader) => {
    const { anonymous } = replicas[reader % replicas.length]!;
    for (let turn = reader; goesOn(); turn++) {
      const { counter, url, valueIn } = views[turn % views.length]!;
      const least = counter.answered;
      const answer = await anonymous.get(url);
      const value = valueIn(await ok(answer));
      report.reads++;
      if (answer.headers['x-cache'] === 'HIT') report.hits++;
      if (!(value >= least)) report.stale.push(`${url} showed ${value} after ${least}`);
    }
  });
  await Promise.all([...writers, ...readers]).finally(() => (deadline = 0));
  return report;
}

/** Races writers and readers with no sign-in, on two replicas that share PostgreSQL and Redis. */
export async function raceOnCache(plan: RacePlan) {
  const started: { stop(): Promise<unknown> }[] = [];
  const own = <T extends (typeof started)[number]>(part: T) => (started.unshift(part), part);
  try {
    const redis = own(await RedisServer.start());
    const database = await own(await DatabaseHost.start('postgres')).create();
    const options = {
      env: {
        DATABASE_URL: database.url,
        REDIS_URL: redis.url,
        JWT_EXPIRY_SECS: '86400',
        LOG_LEVEL: 'warn',
      },
      nodeArgs: plan.invalidation ? [] : ['--import', WITHOUT_INVALIDATION],
    };
    const replicas = [own(await CmsProcess.start(options)), own(await CmsProcess.start(options))];
    return await race(replicas, plan);
  } finally {
    for (const part of started) await part.stop();
  }
}
