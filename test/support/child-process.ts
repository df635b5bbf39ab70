import { spawn, type ChildProcess } from 'node:child_process';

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
