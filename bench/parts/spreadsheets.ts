import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ok, type ApiClient } from '../../test/support/api-client.js';
import { multipart } from '../../test/support/multipart.js';
import type { EngineName } from '../../test/support/test-database.js';
import { closedLoop } from '../load/closed-loop.js';
import { expectAnswer, requestText } from '../load/http.js';
import type { Options } from '../options.js';
import { MB, number, print, printTable, progress } from '../report/output.js';
import { judge, type Target } from '../report/targets.js';
import { ENGINE_LABELS, expectRows, startCms, type CmsServer } from '../rig/cms-server.js';
import { profile } from '../rig/profile.js';
import { prose } from '../rig/prose.js';
import { Scope } from '../rig/scope.js';

const POSTS = '/api/v1/content/post';
const CONNECTIONS = 16;
const FIELDS = [
  { name: 'sku', field_type: 'text', unique: true },
  { name: 'title', field_type: 'text', required: true },
  { name: 'price', field_type: 'number' },
  { name: 'in_stock', field_type: 'boolean' },
];

interface Cost {
  seconds: number;
  /** The server's own, so without PostgreSQL's. */
  cpuSeconds: number;
  peakBytes: number;
}

interface Run {
  rows: number;
  costs: Record<'import' | 'CSV export' | 'XLSX export', Cost>;
  failedReads: number;
}

const rowAt = (at: number): object => ({
  sku: `S-${at}`,
  title: prose(36).trim(),
  price: (at % 9999) / 100,
  in_stock: at % 2 === 0,
});

function csvOf(rows: number, from = 0): string {
  const lines = Array.from({ length: rows }, (_, at) => Object.values(rowAt(from + at)).join(';'));
  return [FIELDS.map(({ name }) => name).join(';'), ...lines].join('\n');
}

export async function spreadsheets(options: Options): Promise<Target[]> {
  const { engines, quick, rows = quick ? 5000 : 500_000 } = options;
  const targets: Target[] = [];
  for (const engine of engines) {
    const subject = ENGINE_LABELS[engine];
    const creates = await createsPerSecond(engine, quick ? 0.5 : 4);
    const [small, large] = [
      await measure({ ...options, cpuProf: false }, engine, Math.ceil(rows / 10)),
      await measure(options, engine, rows),
    ];
    const jobs = Object.keys(large.costs) as (keyof Run['costs'])[];
    print(
      `${subject}: rows of four fields, one unique. ${CONNECTIONS} connections make ${number(creates)} single creates a second.`,
    );
    printTable(
      ['Job', 'Rows', 'Seconds', "Server's CPU seconds", 'Rows a second', 'Peak memory, MB'],
      jobs.flatMap((job) =>
        [small, large].map(({ rows, costs: { [job]: cost } }) => [
          job,
          number(rows),
          number(cost.seconds, 1),
          number(cost.cpuSeconds, 1),
          number(rows / cost.seconds),
          number(cost.peakBytes / MB),
        ]),
      ),
    );
    const sizes = `of ${number(large.rows)} rows ÷ of ${number(small.rows)}`;
    targets.push(
      judge(
        `${subject}: rows imported a second ÷ single creates a second`,
        rows / large.costs.import.seconds / creates,
        { is: '≥', limit: 5 },
      ),
      ...jobs.flatMap((job) => [
        judge(
          `${subject}: time of the ${job} ${sizes}`,
          large.costs[job].seconds / small.costs[job].seconds,
          { is: '≤', limit: 12 },
        ),
        judge(
          `${subject}: memory of the ${job} ${sizes}`,
          large.costs[job].peakBytes / small.costs[job].peakBytes,
          { is: '≤', limit: 1.3 },
        ),
      ]),
      judge(
        `${subject}: another tenant's failed reads meanwhile`,
        small.failedReads + large.failedReads,
        { is: '=', limit: 0, digits: 0 },
      ),
    );
  }
  return targets;
}

/** After a warm-up of the same length. */
function createsPerSecond(engine: EngineName, seconds: number): Promise<number> {
  return Scope.run(async (scope) => {
    const { pool, authorization } = await startCms(scope, engine, { fields: FIELDS });
    let made = 0;
    const load = (): ReturnType<typeof closedLoop> =>
      closedLoop(pool, { connections: CONNECTIONS, seconds }, async (connection) => {
        const body = JSON.stringify({ data: rowAt(made++) });
        expectAnswer(
          await connection.send(requestText('POST', POSTS, { authorization, body })),
          201,
        );
      });
    await load();
    return (await load()).perSecond;
  });
}

/** Imports and exports on a fresh server, while another tenant reads. */
function measure(options: Options, engine: EngineName, rows: number): Promise<Run> {
  return Scope.run(async (scope) => {
    progress(`spreadsheets: ${engine}, ${rows} rows`);
    const server = await startCms(scope, engine, { fields: FIELDS });
    const content = csvOf(rows);
    const stopReading = await readAsNeighbour(server.admin);
    const costOf = async (job: () => Promise<unknown>): Promise<Cost> => {
      await server.probe.ask('watchMemory', false);
      const before = await server.probe.ask('usage');
      const startedAt = performance.now();
      await job();
      const seconds = (performance.now() - startedAt) / 1000;
      const cpuSeconds = ((await server.probe.ask('usage')).cpuMicros - before.cpuMicros) / 1e6;
      return { seconds, cpuSeconds, peakBytes: (await server.probe.ask('peakMemory')).rss };
    };
    const costs = {
      import: await costOf(() => importFile(server, content)),
      'CSV export': await costOf(async () => assert.equal(await download(server, 'csv'), rows + 1)),
      'XLSX export': await costOf(() => download(server, 'xlsx')),
    };
    const failedReads = await stopReading();
    await expectRows(server, 'entries', rows + 1);
    await profile(options, `import-${engine}`, server.probe, async () => {
      await importFile(server, csvOf(rows, rows));
      return { count: 1 };
    });
    return { rows, costs, failedReads };
  });
}

async function importFile({ admin }: CmsServer, content: string): Promise<void> {
  const { body, headers } = multipart(['file', { filename: 'rows.csv', content }]);
  const { id } = (await ok(admin.post(`${POSTS}/import`, body, { headers }))) as { id: string };
  for (;;) {
    const report = (await ok(admin.get(`/api/v1/imports/${id}`))) as { state: string };
    assert.notEqual(report.state, 'refused', JSON.stringify(report));
    if (report.state === 'done') return;
    await sleep(100);
  }
}

/** Gives the number of line feeds. */
async function download({ cms, authorization }: CmsServer, format: string): Promise<number> {
  const response = await fetch(`${cms.apiUrl}${POSTS}/export?format=${format}`, {
    headers: { authorization },
  });
  assert(response.ok && response.body, `The export got ${response.status}`);
  let lines = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    for (let at = chunk.indexOf(10); at !== -1; at = chunk.indexOf(10, at + 1)) lines++;
  }
  return lines;
}

/** Reads until the function that it gives is called. That gives the number of reads that failed. */
async function readAsNeighbour(root: ApiClient): Promise<() => Promise<number>> {
  await ok(root.post('/api/admin/tenants', { slug: 'neighbour', name: 'Neighbour' }));
  const neighbour = root.inTenant('neighbour');
  await ok(neighbour.post('/api/admin/schemas', { name: 'post', fields: FIELDS }));
  await ok(neighbour.post(POSTS, { data: rowAt(0) }));
  const stopping = new AbortController();
  const reading = (async (): Promise<number> => {
    let failed = 0;
    while (!stopping.signal.aborted) {
      if ((await neighbour.get(POSTS).catch(() => undefined))?.status !== 200) failed++;
      await sleep(50, undefined, { ref: false });
    }
    return failed;
  })();
  return () => {
    stopping.abort();
    return reading;
  };
}
