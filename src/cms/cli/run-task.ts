import 'reflect-metadata';
import { existsSync } from 'node:fs';
import type { Type } from '@nestjs/common';
import type { Config } from '../platform/config/config.js';
import { loadEnvFile, readConfig } from '../platform/config/env-file.js';
import { messageOf } from '../platform/errors/boot.error.js';
import { backUp } from './backup.js';
import type { StrapiImport, Task } from './command-line.js';
import { copy } from './copy/copy.js';
import { pruneAudit } from './prune-audit.js';
import { resetPassword } from './reset-password.js';

/** Runs a task on the database that the server would use here, and gives the exit code. */
export const runTask = (task: Task): Promise<number> => run((config) => perform(task, config));

/** The same for an import, which writes through the server's own services. */
export function runImport(task: StrapiImport, serverModule: () => Promise<Type>): Promise<number> {
  return run(async () => {
    const { importStrapi } = await import('./strapi/import-strapi.js');
    return importStrapi(task, await serverModule());
  });
}

async function run(work: (config: Config) => string | Promise<string>): Promise<number> {
  try {
    await loadEnvFile();
    const config = readConfig();
    assertDatabaseExists(config);
    console.log(await work(config));
    return 0;
  } catch (error) {
    console.error(messageOf(error));
    return 1;
  }
}

function perform(task: Task, config: Config): string | Promise<string> {
  switch (task.kind) {
    case 'backup':
      return backUp(config, task.file);
    case 'copy':
      return copy(config, task.to);
    case 'prune-audit':
      return pruneAudit(config, task.day);
    case 'reset-password':
      return resetPassword(config, task.email);
  }
}

/** Opening a SQLite file would make it, and so hide that this is the wrong folder. */
function assertDatabaseExists(config: Config): void {
  const location = config.get('DATABASE_URL');
  if (location.engine === 'sqlite' && !existsSync(location.path)) {
    throw new Error(
      `There is no database at ${location.path}. ` +
        "Run this in the server's working directory, or set DATABASE_URL.",
    );
  }
}
