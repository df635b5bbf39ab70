import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startOrdersApp, type OrdersApp } from '../../rig/orders-app.js';
import { Scope } from '../../rig/scope.js';
import { exportChunks, TOKEN, type Memory } from '../../server/protocol.js';

/** The default of `IDEMPOTENCY_MAX_STORED_BODY`. */
const LIMIT = 8_388_608;
const SMALL_MULTIPLE = 4;
const READER = { stallMs: 1000, bytesPerMs: 150_000, timeoutMs: 180_000 };

export async function stream({ quick }: Options): Promise<Target[]> {
  const bytes = (quick ? 40 : 500) * MB;
  const [keyed, unkeyed] = [await growth(bytes, true), await growth(bytes, false)];
  const show = (grown: number): string =>
    `${number(grown / MB, 1)} MB, ${number(grown / LIMIT, 1)}×`;
  print(
    `A ${number(bytes / MB)} MB answer, to a reader that stalls for a second and then takes ` +
      `${READER.bytesPerMs / 1000} MB a second at most. Each arrived whole, by its SHA-1. Peak growth, ` +
      'also as a multiple of `IDEMPOTENCY_MAX_STORED_BODY` (8 MiB):',
  );
  printTable(
    ['Request', 'Heap and buffers in use', 'Resident, garbage included'],
    [
      ['With a key', show(keyed.heapAndBuffers), show(keyed.rss)],
      ['Without a key', show(unkeyed.heapAndBuffers), show(unkeyed.rss)],
    ],
  );
  const goal = { is: '≤', limit: SMALL_MULTIPLE, unit: '× the limit', digits: 1 } as const;
  return [
    judge('Stream, growth of heap and buffers in use', keyed.heapAndBuffers / LIMIT, goal),
    judge(
      'Stream, resident growth beyond that without a key',
      (keyed.rss - unkeyed.rss) / LIMIT,
      goal,
    ),
  ];
}

/** Two downloads, since the collections that show what is in use would lower the resident size. */
function growth(bytes: number, keyed: boolean): Promise<Memory> {
  return Scope.run(async (scope) => {
    progress(`stream: ${keyed ? 'with' : 'without'} a key`);
    const app = await startOrdersApp(scope, 'redis');
    const peak = async (field: keyof Memory): Promise<number> => {
      const before = await app.probe.ask('memory');
      await app.probe.ask('watchMemory', field === 'heapAndBuffers');
      await download(app, bytes, keyed ? randomUUID() : undefined);
      return (await app.probe.ask('peakMemory'))[field] - before[field];
    };
    const grown = { rss: await peak('rss'), heapAndBuffers: await peak('heapAndBuffers') };
    assert((await app.probe.ask('usage')).runs === 2, 'A repeat ran the handler');
    return grown;
  });
}

async function download(app: OrdersApp, bytes: number, key?: string): Promise<void> {
  const response = await ask(app, bytes, key);
  assert(response.statusCode === 201, `The download's status was ${response.statusCode ?? 0}`);
  assert((await readSlowly(response)) === digestOfExport(bytes), 'The answer did not arrive whole');
  if (!key) return;
  const { statusCode = 0 } = (await ask(app, bytes, key)).resume();
  assert(statusCode === 410, `The repeat of an answer that was not kept got ${statusCode}`);
}

/** On a new connection: a download outlasts the keep-alive of any other. */
async function ask({ url }: OrdersApp, bytes: number, key?: string): Promise<IncomingMessage> {
  const headers = {
    authorization: TOKEN,
    'content-type': 'application/json',
    ...(key && { 'idempotency-key': key }),
  };
  const signal = AbortSignal.timeout(READER.timeoutMs);
  const sent = request(`${url}/exports`, { method: 'POST', headers, signal, agent: false });
  const [response] = (await once(sent.end(JSON.stringify({ bytes })), 'response')) as [
    IncomingMessage,
  ];
  return response;
}

async function readSlowly(response: IncomingMessage): Promise<string> {
  const hash = createHash('sha1');
  let dueAt = performance.now() + READER.stallMs;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    hash.update(chunk);
    dueAt += chunk.length / READER.bytesPerMs;
    if (dueAt - performance.now() > 5) await sleep(dueAt - performance.now());
  }
  return hash.digest('hex');
}

function digestOfExport(bytes: number): string {
  const hash = createHash('sha1');
  for (const chunk of exportChunks(bytes)) hash.update(chunk);
  return hash.digest('hex');
}
