import { randomBytes } from 'node:crypto';
import { BUCKET, s3Env, S3Server } from '../../../test/support/s3-server.js';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { expectRows, startCms } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { MIB, upload } from './upload.js';

const AT_ONCE = 10;

export function uploadMemory({ quick }: Options): Promise<Target[]> {
  const [small, large] = quick ? [1, 10] : [10, 100];
  return Scope.run(async (scope) => {
    const { port } = scope.own(await S3Server.start());
    const storages = { 'a folder': {}, S3: { MEDIA_URL: `s3://${BUCKET}`, ...s3Env(port) } };
    const peaks = [];
    for (const [name, env] of Object.entries(storages)) {
      progress(`media: uploads to ${name}`);
      peaks.push({ name, low: await peakWith(small, env), high: await peakWith(large, env) });
    }
    print(`Peak resident memory of a fresh server that takes ${AT_ONCE} keyed uploads at once:`);
    printTable(
      ['To', `${small} MiB each`, `${large} MiB each`],
      peaks.map(({ name, low, high }) => [
        name,
        `${number(low / MB)} MB`,
        `${number(high / MB)} MB`,
      ]),
    );
    return peaks.map(({ name, low, high }) => {
      const what = `Uploads to ${name}: peak memory at ${large} MiB ÷ at ${small} MiB`;
      return judge(what, high / low, { is: '≤', limit: 1.3 });
    });
  });
}

function peakWith(mebibytes: number, env: Record<string, string>): Promise<number> {
  return Scope.run(async (scope) => {
    const server = await startCms(scope, 'sqlite', { env });
    const block = randomBytes(MIB);
    // From here on only, since hashing a password at set-up has a peak of its own.
    await server.probe.ask('watchMemory', false);
    await Promise.all(Array.from({ length: AT_ONCE }, () => upload(server, block, mebibytes)));
    await expectRows(server, 'media', AT_ONCE);
    return (await server.probe.ask('peakMemory')).rss;
  });
}
