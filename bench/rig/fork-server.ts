import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { endWithThisProcess } from '../../test/support/child-process.js';
import { redirectEnv } from '../../test/support/redirect.js';
import { Pool } from '../load/pool.js';
import { fromRoot } from './paths.js';
import { ProbeClient } from './probe-client.js';
import type { Scope } from './scope.js';

const BOOT_TIMEOUT_MS = 60_000;

export interface ForkedServer {
  readonly url: string;
  readonly pool: Pool;
  readonly probe: ProbeClient;
}

/** Starts one of the benchmark's own applications, which sends its URL once it listens. */
export async function forkServer(
  scope: Scope,
  entry: string,
  args: string[],
): Promise<ForkedServer> {
  const probe = scope.own(await ProbeClient.start());
  const child = fork(fromRoot(entry), args, {
    execArgv: probe.nodeArgs,
    env: { NODE_ENV: 'production', ...redirectEnv(), ...probe.env },
    stdio: ['ignore', process.stderr, process.stderr, 'ipc'],
  });
  endWithThisProcess(child);
  const exited = once(child, 'exit');
  scope.own({ stop: () => child.kill('SIGKILL') && exited });

  const listening = once(child, 'message', { signal: AbortSignal.timeout(BOOT_TIMEOUT_MS) });
  const [url] = (await Promise.race([listening, exited])) as unknown[];
  assert(typeof url === 'string', `${entry} did not start as "${args[0] ?? ''}"`);
  return { url, probe, pool: scope.own(new Pool(url)) };
}
