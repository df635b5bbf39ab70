import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startOrdersApp, type OrdersApp } from '../../rig/orders-app.js';
import { Scope } from '../../rig/scope.js';
import { exportChunks, TOKEN, type Memory } from '../../server/protocol.js';

/** Each size sends this many times the larger one in all, so both make as much garbage. */
const ROUNDS = 2;

export async function upload({ quick }: Options): Promise<Target[]> {
  const large = (quick ? 10 : 100) * MB;
  const sizes = [large / 10, large] as const;
  const [ofSmall, ofLarge] = [await peak(sizes[0], large), await peak(large, large)];
  print(
    'Multipart uploads that are compared and then read by their route. A repeat with another ' +
      'boundary was replayed, and one with another last byte got 422. Peak memory of the process:',
  );
  printTable(
    ['Upload', 'Heap and buffers in use', 'Resident, garbage included'],
    [ofSmall, ofLarge].map(({ heapAndBuffers, rss }, index) =>
      [sizes[index] ?? 0, heapAndBuffers, rss].map((bytes) => `${number(bytes / MB, 1)} MB`),
    ),
  );
  const goal = { is: '≤', limit: 1.1, unit: '×', digits: 2 } as const;
  const ratio = (field: keyof Memory): number => ofLarge[field] / ofSmall[field];
  return [
    judge('Upload, memory in use at ten times the size', ratio('heapAndBuffers'), goal),
    judge('Upload, resident memory at ten times the size', ratio('rss'), goal),
  ];
}

function peak(bytes: number, largest: number): Promise<Memory> {
  return Scope.run(async (scope) => {
    progress(`upload: ${number(bytes / MB)} MB`);
    const app = await startOrdersApp(scope, 'memory');
    let key = '';
    const measure = async (field: keyof Memory): Promise<number> => {
      await app.probe.ask('watchMemory', field === 'heapAndBuffers');
      for (let sent = 0; sent < ROUNDS * largest; sent += bytes) {
        const { status, body } = await send(app, bytes, (key = randomUUID()));
        const received = (JSON.parse(body) as { bytes: number }).bytes;
        assert(status === 201 && received > bytes, 'The route did not get the whole upload');
      }
      return (await app.probe.ask('peakMemory'))[field];
    };
    const memory = { rss: await measure('rss'), heapAndBuffers: await measure('heapAndBuffers') };
    assert((await send(app, bytes, key)).replayed, 'The same upload was not replayed');
    assert((await send(app, bytes, key, 'b')).status === 422, 'Another upload was not refused');
    return memory;
  });
}

async function send(
  { url }: OrdersApp,
  bytes: number,
  key: string,
  lastByte = 'a',
): Promise<{ status?: number; replayed: boolean; body: string }> {
  const boundary = randomUUID();
  const headers = {
    authorization: TOKEN,
    'content-type': `multipart/form-data; boundary=${boundary}`,
    'idempotency-key': key,
  };
  function* parts(): Generator<string | Buffer> {
    yield `--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n`;
    yield* exportChunks(bytes);
    yield `${lastByte}\r\n--${boundary}--\r\n`;
  }
  const sent = request(`${url}/imports`, { method: 'POST', headers, agent: false });
  const [events] = await Promise.all([once(sent, 'response'), pipeline(parts, sent)]);
  const [response] = events as [IncomingMessage];
  const replayed = response.headers['idempotency-replayed'] === 'true';
  return { status: response.statusCode, replayed, body: await text(response) };
}
