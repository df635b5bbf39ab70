import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import type { Options } from '../../options.js';
import { MB, print, printTable, progress, spread } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startCms } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { MIB, upload } from './upload.js';

const READERS = 4;

export function downloadRate({ quick, rounds, durationSeconds }: Options): Promise<Target[]> {
  const turnMs = (durationSeconds ?? (quick ? 0.2 : 1.5)) * 1000;
  return Scope.run(async (scope) => {
    const server = await startCms(scope, 'sqlite');
    const folder = join(server.cms.folder, 'data/media');
    const peer = fork(new URL('static-server.mjs', import.meta.url), [folder], { execArgv: [] });
    scope.own({ stop: () => peer.kill() });
    const [port] = (await once(peer, 'message')) as [number];

    const files = [];
    for (const mebibytes of [1, quick ? 10 : 100]) {
      const { id, url } = await upload(server, randomBytes(MIB), mebibytes);
      const turn = (address: string): Promise<number> => rateOf(address, mebibytes * MIB, turnMs);
      const [ours, theirs] = [[] as number[], [] as number[]];
      const turns = [
        async () => ours.push(await turn(server.cms.apiUrl + url)),
        async () => theirs.push(await turn(`http://127.0.0.1:${port}/v1/${id.slice(-2)}/${id}`)),
      ];
      for (let round = 0; round <= (rounds ?? (quick ? 1 : 9)); round++) {
        progress(`media: downloads of ${mebibytes} MiB`);
        for (const take of turns.reverse()) await take();
      }
      // The first round warms both up.
      files.push({ name: `${mebibytes} MiB`, ours: ours.slice(1), theirs: theirs.slice(1) });
    }
    print(`MB a second, to ${READERS} readers of one public file in a folder:`);
    printTable(
      ['File', 'The CMS', '`express.static`'],
      files.map(({ name, ours, theirs }) => [name, spread(ours), spread(theirs)]),
    );
    return files.map(({ name, ours, theirs }) => {
      const ratios = ours.map((rate, round) => rate / (theirs[round] ?? NaN));
      return judge(`Download rate ÷ \`express.static\`, ${name}`, ratios, { is: '≥', limit: 0.9 });
    });
  });
}

async function rateOf(url: string, size: number, turnMs: number): Promise<number> {
  const started = performance.now();
  let total = 0;
  const read = async (): Promise<void> => {
    do {
      const [response] = (await once(get(url), 'response')) as [IncomingMessage];
      let bytes = 0;
      await once(
        response.on('data', (chunk: Buffer) => (bytes += chunk.length)),
        'end',
      );
      assert(response.statusCode === 200 && bytes === size, `${url} gave ${bytes} bytes`);
      total += bytes;
    } while (performance.now() - started < turnMs);
  };
  await Promise.all(Array.from({ length: READERS }, read));
  return total / MB / ((performance.now() - started) / 1000);
}
