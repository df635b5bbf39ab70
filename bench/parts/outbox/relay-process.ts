import assert from 'node:assert/strict';
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { endWithThisProcess } from '../../../test/support/child-process.js';
import { redirectEnv } from '../../../test/support/redirect.js';
import { fromRoot } from '../../rig/paths.js';
import type { Queue, RelayResult, RelayTurn } from '../../server/relay.js';

export const CONCURRENCY = 10;

const TURN_WITHIN_MS = 300_000;

/** A relay, or Graphile Worker, in a process of its own and with a handler that does nothing. */
export class RelayProcess {
  private readonly child: ChildProcess;

  constructor(queue: Queue, databaseUrl: string) {
    this.child = fork(fromRoot('bench/dist/relay.js'), [queue, databaseUrl, String(CONCURRENCY)], {
      execArgv: ['--expose-gc'],
      env: redirectEnv(),
    });
    endWithThisProcess(this.child);
  }

  async handle(turn: RelayTurn): Promise<RelayResult> {
    this.child.send(turn);
    const signal = AbortSignal.timeout(TURN_WITHIN_MS);
    const [result] = (await once(this.child, 'message', { signal })) as [RelayResult];
    assert.equal(result.distinct, result.handled, 'A message was handled twice');
    return result;
  }

  stop(): void {
    this.child.kill('SIGKILL');
  }
}
