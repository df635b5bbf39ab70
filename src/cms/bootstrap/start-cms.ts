import type { INestApplication } from '@nestjs/common';
import type { CmsOptions } from '../extensions/cms.options.js';

/**
 * Starts the server that the `onceward` command starts, with your modules in it. It resolves once
 * both ports listen, and serves until a signal stops it. If it can't start, it says why and ends
 * the process with code 1.
 */
export async function startCms(options: CmsOptions = {}): Promise<INestApplication> {
  const started = exitOnSignals();
  // Loading the server reads `.env`, which importing a decorator in a unit test must not do.
  const { startServer } = await import('./start-server.js');
  return startServer(options, started);
}

/**
 * Makes SIGTERM and SIGINT end a process that is still starting, until the function that it gives
 * is called. PID 1, as in a container, ignores a signal that it has no handler for. Nothing is lost:
 * no request has been taken, and migrations run in a transaction.
 */
function exitOnSignals(): () => void {
  const exit = (signal: string): never => {
    console.error(`${signal}: stopped while starting`);
    process.exit(0);
  };
  process.on('SIGTERM', exit).on('SIGINT', exit);
  return () => void process.off('SIGTERM', exit).off('SIGINT', exit);
}
