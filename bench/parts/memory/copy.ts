import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ok } from '../../../test/support/api-client.js';
import type { Options } from '../../options.js';
import { number, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { expectRows, startCms, startDatabase } from '../../rig/cms-server.js';
import { fromRoot } from '../../rig/paths.js';
import { newPost, POSTS } from '../../rig/posts.js';
import { Scope } from '../../rig/scope.js';

const PRINT_PEAK = `data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))`;

const BULK_ITEMS = 1000;

interface Copy {
  readonly size: number;
  readonly seconds: number;
  readonly peakBytes: number;
}

export async function copy({ quick }: Options): Promise<Target[]> {
  const size = quick ? 1000 : 10_000;
  const small = await Scope.run((scope) => copyOf(scope, size));
  const large = await Scope.run((scope) => copyOf(scope, 10 * size));
  // The smallest copy ends before V8's heap has grown to its working size.
  const huge = await Scope.run((scope) => copyOf(scope, 100 * size));
  printTable(
    ['Entries', 'Seconds', 'Peak resident memory, MB'],
    [small, large, huge].map((each) => [
      number(each.size),
      number(each.seconds, 1),
      number(each.peakBytes / 1e6),
    ]),
  );
  return [growth(small, large), growth(large, huge)];
}

function growth(from: Copy, to: Copy): Target {
  const what = `Copy, peak memory at ${number(to.size)} entries ÷ at ${number(from.size)}`;
  return judge(what, to.peakBytes / from.peakBytes, { is: '≤', limit: 1.3 });
}

async function copyOf(scope: Scope, size: number): Promise<Copy> {
  const url = await filledDatabase(scope, size);
  const onceward = (source: string, ...args: string[]): Promise<{ stdout: string }> =>
    promisify(execFile)(
      process.execPath,
      ['--import', PRINT_PEAK, fromRoot('dist/main.js'), ...args],
      { env: { DATABASE_URL: source } },
    );
  // The server's own file is in use.
  await onceward(url, 'backup', `${url.replace('sqlite:', '')}.backup`);

  progress(`copy: ${number(size)} entries`);
  const database = await startDatabase(scope, 'postgres');
  const startedAt = performance.now();
  const { stdout } = await onceward(`${url}.backup`, 'copy', '--to', database.url);
  const seconds = (performance.now() - startedAt) / 1000;
  await expectRows({ database }, 'entries', size);
  return { size, seconds, peakBytes: Number(stdout.trim().split('\n').at(-1)) * 1024 };
}

async function filledDatabase(scope: Scope, size: number): Promise<string> {
  const { admin, database } = await startCms(scope, 'sqlite');
  for (let made = 0; made < size; made += BULK_ITEMS) {
    progress(`copy: making ${number(size)} entries`, made, size);
    const items = Array.from({ length: BULK_ITEMS }, () => newPost(`series-${made}`));
    await ok(admin.post(`${POSTS}/bulk`, { items }));
  }
  return database.url;
}
