import { createRequire } from 'node:module';
import { queryPostgres, type PostgresServer } from '../../../test/support/postgres-server.js';
import type { Options } from '../../options.js';
import { number, print, printTable, spread } from '../../report/output.js';
import { ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { fromRoot } from '../../rig/paths.js';
import { interleave } from '../../rig/rounds.js';
import type { Scope } from '../../rig/scope.js';
import type { Queue } from '../../server/relay.js';
import { addMessages, createOutbox, OUTBOX } from './fill.js';
import { CONCURRENCY, RelayProcess } from './relay-process.js';

const JOBS = 'graphile_worker._private_jobs';
const NAMES: Record<Queue, string> = {
  outbox: 'The relay',
  graphile: 'Graphile Worker, as it comes',
  'graphile-batched': 'Graphile Worker, locking 500 jobs ahead and completing them in batches',
};

export async function againstGraphile(
  scope: Scope,
  postgres: PostgresServer,
  options: Options,
): Promise<Target[]> {
  const count = options.quick ? 500 : 10_000;
  const rounds = options.rounds ?? (options.quick ? 2 : 5);
  const contenders = [];
  for (const queue of Object.keys(NAMES) as Queue[]) {
    const url = await (queue === 'outbox' ? createOutbox(postgres) : createJobs(postgres));
    contenders.push({ queue, url, relay: scope.own(new RelayProcess(queue, url)) });
  }

  const label = 'outbox: against Graphile Worker';
  const turns = await interleave(label, rounds + 1, contenders, async ({ queue, url, relay }) => {
    const table = queue === 'outbox' ? OUTBOX : JOBS;
    await (queue === 'outbox' ? addMessages(url, 0, count) : addJobs(url, count));
    await queryPostgres(url, `vacuum analyze ${table}`);
    const { perSecond } = await relay.handle({ count, drains: table });
    return perSecond;
  });
  // The first round only warms up.
  const rates = turns.map((lane) => lane.slice(1));
  const [ours = [], theirs = [], batched = []] = rates;

  print(
    `Draining ${number(count)} messages with ${CONCURRENCY} handlers that do nothing, on one ` +
      `PostgreSQL that flushes its commits, over ${rounds} rounds:`,
  );
  printTable(
    ['Queue', 'Messages a second', 'The relay ÷ this'],
    contenders.map(({ queue }, index) => {
      const own = rates[index] ?? [];
      return [NAMES[queue], spread(own), spread(ratios(ours, own), 2)];
    }),
  );
  const name = "Messages relayed a second ÷ Graphile Worker's jobs";
  return [
    judge(`${name}, as it comes`, ratios(ours, theirs), { is: '≥', limit: 1 }),
    judge(`${name}, with its prefetch and batching`, ratios(ours, batched), {
      is: '≥',
      limit: 0.6,
    }),
  ];
}

async function createJobs(postgres: PostgresServer): Promise<string> {
  const connectionString = await postgres.createDatabase();
  const graphile = createRequire(fromRoot('bench/graphile/package.json'))('graphile-worker') as {
    runMigrations(options: object): Promise<void>;
  };
  await graphile.runMigrations({ connectionString });
  return connectionString;
}

async function addJobs(url: string, count: number): Promise<void> {
  await queryPostgres(
    url,
    `select count(*) from graphile_worker.add_jobs(array(
       select json_populate_record(null::graphile_worker.job_spec,
         json_build_object('identifier', 'bench', 'payload', json_build_object('n', n)))
       from generate_series(1, $1::int) n))`,
    [count],
  );
}
