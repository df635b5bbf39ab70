import assert from 'node:assert/strict';
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { eventually } from './waiting.js';

/**
 * Makes sure that `child` ends with this process, even one that is killed with SIGKILL: a shell
 * waits on a pipe from this process, and signals the child when the pipe closes.
 * A negative `pid` names the child's process group.
 */
export function endWithThisProcess(
  child: ChildProcess,
  signal: 'KILL' | 'QUIT' = 'KILL',
  pid = child.pid,
) {
  const script = `read _; kill -${signal} ${pid}; kill -CONT ${pid}`;
  const watchdog = spawn('sh', ['-c', script], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watchdog.unref();
  child.once('exit', () => watchdog.kill('SIGKILL'));
}

export const untilStopped = (pid: number) => eventually(() => assert.equal(stateOf(pid), 'T'));

/** The letter that `ps` shows for a process: `T` while it is stopped. */
function stateOf(pid: number) {
  const status = `/proc/${pid}/status`;
  if (existsSync(status)) return /^State:\s+(\w)/m.exec(readFileSync(status, 'utf8'))?.[1];
  return execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' })[0];
}
