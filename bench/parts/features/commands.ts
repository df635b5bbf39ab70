import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { onceward } from '../../../test/ops/support.js';
import { PASSWORD, ROOT_EMAIL } from '../../../test/support/cms-process.js';
import type { EngineName } from '../../../test/support/test-database.js';
import type { CmsServer } from '../../rig/cms-server.js';
import type { Call } from './operations.js';

/** The commands, on what the other features have stored. `copy` is in the part `memory`. */
export function commands(
  { cms, admin, database }: CmsServer,
  engine: EngineName,
): Record<string, Call> {
  const env = { DATABASE_URL: database.url };
  const run = async (...args: string[]): Promise<void> => {
    const result = await onceward(args, { cwd: cms.folder, env, input: PASSWORD });
    assert.equal(result.code, 0, result.stderr);
  };
  const token = admin.headers.authorization?.replace('Bearer ', '') ?? '';
  const remote = ['--url', cms.adminUrl, '--token', token];
  return {
    '`onceward --help`': () => run('--help'),
    '`onceward schema pull`': () => run('schema', 'pull', ...remote),
    '`onceward schema diff`': () => run('schema', 'diff', ...remote),
    '`onceward schema apply`': () => run('schema', 'apply', ...remote),
    '`onceward types`': () => run('types', ...remote),
    ...(engine === 'sqlite' && { '`onceward backup`': () => run('backup', `${randomUUID()}.db`) }),
    '`onceward prune-audit`': () => run('prune-audit', '2020-01-01'),
    // It ends the admin's session, so it comes after the commands that need one.
    '`onceward reset-password`': () => run('reset-password', ROOT_EMAIL),
    'Start, until ready': () => cms.restart(),
  };
}
