import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ok, type ApiClient } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { TO_LOOPBACK, WEBHOOKS } from '../../../test/webhooks/subscriber.js';
import type { Options } from '../../options.js';
import { number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, startCms } from '../../rig/cms-server.js';
import { POSTS } from '../../rig/posts.js';
import { Scope } from '../../rig/scope.js';

const HEAP_MB = 512;
/** The limit in deploy/kubernetes/deployment.yaml. */
const POD_MB = Math.floor(2 ** 30 / 1e6);
const GIVE_UP_AFTER_MS = 600_000;

interface Backlog {
  readonly name: string;
  readonly entries: number;
  readonly subscribers: number;
  readonly answerMs: number;
  /** Runs before anyone subscribes, and gives the write that they hear of. */
  readonly prepare: (admin: ApiClient) => Promise<() => Promise<unknown>>;
}

interface Drained {
  readonly seconds: number;
  readonly residentMb: number;
  /** The most that was reachable, sampled after a collection each second. */
  readonly liveMb: number;
}

async function addPost(admin: ApiClient, bytes: number): Promise<string> {
  const data = { title: 'old', body: 'x'.padStart(bytes) };
  return ((await ok(admin.post(POSTS, { data }))) as { id: string }).id;
}

const largeBatch = (subscribers: number): Backlog => ({
  name: 'a batch that changes ten entries of 900 KB',
  entries: 10,
  subscribers,
  answerMs: 900,
  async prepare(admin) {
    const operations: object[] = [];
    for (let n = 0; n < 10; n++) {
      const id = await addPost(admin, 900_000);
      operations.push({ op: 'update', type: 'post', id, data: { title: 'new' } });
    }
    return () => ok(admin.post('/api/admin/batch', { operations }));
  },
});

const LARGE_PUT: Backlog = {
  name: 'a PUT of 8 MB',
  entries: 1,
  subscribers: 16,
  answerMs: 900,
  async prepare(admin) {
    const id = await addPost(admin, 8e6);
    return () => ok(admin.put(`${POSTS}/${id}`, { data: { body: 'y'.padStart(8e6) } }));
  },
};

const smallImport = (entries: number): Backlog => ({
  name: 'an import of small entries',
  entries,
  subscribers: 10,
  answerMs: 0,
  prepare: (admin) =>
    Promise.resolve(async () => {
      const items = Array.from({ length: 100 }, () => ({ title: 'new' }));
      for (let n = 0; n < entries; n += 100) await ok(admin.post(`${POSTS}/bulk`, { items }));
    }),
});

export async function backlogs({ engines, quick }: Options): Promise<Target[]> {
  const rows: string[][] = [];
  const targets: Target[] = [];
  for (const engine of engines) {
    const label = ENGINE_LABELS[engine];
    const run = async (backlog: Backlog, samples: boolean): Promise<Drained> => {
      const { name, entries, subscribers } = backlog;
      progress(`delivery, ${engine}: ${name}, ${entries * subscribers} deliveries`);
      const drained = await Scope.run((scope) => drain(scope, engine, backlog, samples));
      const { seconds, residentMb } = drained;
      const figures = [entries * subscribers, (entries * subscribers) / seconds, residentMb];
      rows.push([label, name, ...figures.map((figure) => number(figure))]);
      return drained;
    };
    for (const backlog of quick ? [] : [largeBatch(20), LARGE_PUT]) {
      const { residentMb } = await run(backlog, false);
      const name = `${label}: peak memory for ${backlog.name}, ${backlog.subscribers} subscribers`;
      targets.push(judge(name, residentMb, { is: '≤', limit: POD_MB, unit: ' MB', digits: 0 }));
    }
    const pairs: [Backlog, Backlog][] = quick
      ? [[largeBatch(1), largeBatch(2)]]
      : [
          [largeBatch(4), largeBatch(40)],
          [smallImport(400), smallImport(4000)],
        ];
    for (const [small, large] of pairs) {
      const [base, tenfold] = [await run(small, true), await run(large, true)];
      const name = `${label}: ${small.name}, at ten times the deliveries`;
      targets.push(
        judge(`${name}: live memory`, tenfold.liveMb / base.liveMb, { is: '≤', limit: 1.25 }),
        judge(`${name}: time`, tenfold.seconds / base.seconds, { is: '≤', limit: 12 }),
      );
    }
  }
  print(
    `Backlogs of deliveries, each in a new server with a heap of ${HEAP_MB} MB. The clock runs from ` +
      'the write until the last delivery is answered. Large bodies are answered after 0.9 s.',
  );
  printTable(['Database', 'Write', 'Deliveries', 'A second', 'Peak resident MB'], rows);
  return targets;
}

async function drain(
  scope: Scope,
  engine: EngineName,
  { entries, subscribers, answerMs, prepare }: Backlog,
  samples: boolean,
): Promise<Drained> {
  const { admin, probe, cms } = await startCms(scope, engine, {
    env: { ...TO_LOOPBACK, MAX_BODY_BYTES: '9000000' },
    nodeArgs: [`--max-old-space-size=${HEAP_MB}`],
  });
  const answered = new Set<unknown>();
  const receiver = createServer((request, response) => {
    const answer = (): void => void response.end(() => answered.add(request.headers['webhook-id']));
    request.resume().on('end', () => setTimeout(answer, answerMs));
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  scope.own({ stop: () => receiver.close().closeAllConnections() });

  const write = await prepare(admin);
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  for (let n = 0; n < subscribers; n++) {
    await ok(admin.post(WEBHOOKS, { name: 'Site', url, events: ['after_create', 'after_update'] }));
  }

  const startedAt = performance.now();
  await write();
  let liveBytes = 0;
  for (let sampleAt = performance.now() + 300; answered.size < entries * subscribers;) {
    assert(cms.running, `The server died:\n${cms.output.slice(-2000)}`);
    assert(performance.now() - startedAt < GIVE_UP_AFTER_MS, 'The backlog did not drain');
    await sleep(10);
    if (!samples || performance.now() < sampleAt) continue;
    liveBytes = Math.max(liveBytes, (await probe.ask('memory')).heapAndBuffers);
    sampleAt = performance.now() + 1000;
  }
  const seconds = (performance.now() - startedAt) / 1000;
  const { peakBytes } = await probe.ask('strain');
  return { seconds, residentMb: peakBytes / 1e6, liveMb: liveBytes / 1e6 };
}
