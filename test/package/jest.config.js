import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import base from '../../jest.config.js';

const TESTS = fileURLToPath(new URL('..', import.meta.url));

// `npm test` has run these files on SQLite.
const byEngine = readdirSync(TESTS, { recursive: true })
  .filter((path) => path.endsWith('.e2e-spec.ts'))
  .filter((path) => readFileSync(join(TESTS, path), 'utf8').includes('inThisRun('));
process.env.TEST_ENGINES = 'postgres,pgbouncer';

export default {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test'],
  testRegex: ['test/package/.*spec\\.ts$', '\\.wide-spec\\.ts$', ...byEngine],
  testPathIgnorePatterns: ['/fixtures/'],
  globalSetup: '<rootDir>/test/package/support/pack.js',
  // Installs take most of the time, and depend on the registry.
  testTimeout: 600_000,
};
