#!/usr/bin/env node
import { startCms } from './cms/bootstrap/start-cms.js';
import { parseCommand, USAGE } from './cms/cli/command-line.js';
import { VERSION } from './cms/platform/version.js';

// Each command loads only what it needs, so that `--help` doesn't wait for Nest.
const command = parseCommand(process.argv.slice(2));

switch (command.kind) {
  case 'serve':
    await startCms();
    break;
  case 'reset-password':
  case 'prune-audit':
  case 'copy':
  case 'backup': {
    const { runTask } = await import('./cms/cli/run-task.js');
    process.exitCode = await runTask(command);
    break;
  }
  case 'types': {
    const { runTypes } = await import('./cms/cli/types.js');
    process.exitCode = await runTypes(command.args);
    break;
  }
  case 'schema': {
    const { runSchema } = await import('./cms/cli/schema.js');
    process.exitCode = await runSchema(command.args);
    break;
  }
  case 'import': {
    const { runImport } = await import('./cms/cli/run-task.js');
    const { createAppModule } = await import('./cms/bootstrap/app.module.js');
    // The server's modules hold connections that only a started server closes.
    process.exit(await runImport(command, () => createAppModule({})));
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
