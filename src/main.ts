#!/usr/bin/env node
import { parseCommand, USAGE } from './cms/cli/command-line.js';
import { VERSION } from './cms/platform/version.js';

// Each command loads only what it needs, so that `--help` doesn't wait for Nest.
const command = parseCommand(process.argv.slice(2));

switch (command.kind) {
  case 'serve': {
    const started = exitOnSignals();
    const { startServer } = await import('./cms/bootstrap/start-server.js');
    await startServer(started);
    break;
  }
  case 'reset-password':
  case 'prune-audit':
  case 'copy':
  case 'backup': {
    const { runTask } = await import('./cms/cli/run-task.js');
    process.exitCode = await runTask(command);
    break;
  }
  case 'help':
    console.log(USAGE);
    break;
  case 'version':
    console.log(VERSION);
    break;
  case 'invalid':
    console.error(`onceward: ${command.problem}\nRun "onceward --help" to see what it takes.`);
    process.exitCode = 2;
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
