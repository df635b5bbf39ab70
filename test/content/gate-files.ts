import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import type { CmsProcess } from '../support/cms-process.js';
import { eventually } from '../support/waiting.js';

export const WITH_GATES = {
  nodeArgs: ['--import', fileURLToPath(new URL('gates.mjs', import.meta.url))],
};

/** Stops the next request that gets to a gate of `gates.mjs`. */
export function closeGate(cms: CmsProcess, gate: string) {
  const file = join(cms.folder, gate);
  writeFileSync(file, '');
  return {
    reached: () => eventually(() => expect(existsSync(`${file}.reached`)).toBe(true), 60_000),
    open: () => rmSync(`${file}.reached`, { force: true }),
  };
}
