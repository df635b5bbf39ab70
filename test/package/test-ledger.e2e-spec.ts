import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { layOutNestProject, NEST_VERSIONS, nestPackages } from './support/nest-versions.js';
import { codeWith } from './support/pages.js';
import { MODULE_TARBALL, Project } from './support/project.js';

const version = NEST_VERSIONS[0]!;
let project: Project;

beforeAll(async () => {
  project = new Project();
  const runners = { '@types/jest': '^30', jest: '^30', vitest: '^3' };
  layOutNestProject(project, version, { ...runners, ...nestPackages(version, 'testing') });
  project.write('src/checkout.spec.ts', codeWith('crashAfter', 'docs/module/testing.md'));
  await project.npm('install', MODULE_TARBALL);
  await project.tsc('--types', 'node,jest', '--outDir', 'compiled');
});
afterAll(() => project.remove());

it.each([
  ['Jest', 'jest/bin/jest.js --roots compiled'],
  ['Vitest', 'vitest/vitest.mjs run --globals --no-color --dir compiled'],
])('the example of TestLedger passes under %s', async (_, command) => {
  expect(await project.node(...`node_modules/${command}`.split(' '))).toMatch(/Tests:? +3 passed/);
});
