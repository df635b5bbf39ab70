import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { belongsTo, field, TestType, times } from '../../content/support.js';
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
  const define = (...more: object[]) =>
    TestType.define(root, [field('n', 'number'), ...more], { public_read: true });
  const [page, author, note] = [await define(), await define(), await define()];
  const post = await define(belongsTo('author', author));
  const [pageId, authorId] = [await page.add({ n: 0 }), await author.add({ n: 0 })];
  const postId = await post.add({ author: authorId });
  return [
    {
      write: (client, n) => ok(page.as(client).put(pageId, { n })),
      views: {
        [page.url]: ([entry]) => entry.data.n,
        [`${page.url}/${pageId}`]: ({ data }) => data.n,
      },
    },
    {
      write: (client, n) => ok(author.as(client).put(authorId, { n })),
      views: {
        [`${post.url}?populate=author`]: ([entry]) => entry.data.author.n,
        [`${post.url}/${postId}/relations/author`]: ({ data }) => data[0].data.n,
      },
    },
    {
      write: (client, n) => ok(client.post(note.url, { data: { n } }, { key: `note-${n}` })),
      views: { [`${note.url}/count`]: ({ total }) => total },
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
  const readers = times(READERS, async (reader) => {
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
