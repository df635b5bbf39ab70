import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { freePort } from '../support/network.js';
import { layOutNestProject, NEST_VERSIONS, nestPackages } from './support/nest-versions.js';
import { codeWith, curlAnswers, readPage } from './support/pages.js';
import { MODULE_TARBALL, Project, run, untilListening } from './support/project.js';

const GUIDE = 'docs/module/guide.md';

describe.each(NEST_VERSIONS)('a new Nest $nest project that follows the guide', (version) => {
  const esm = version.type === 'module';
  let project: Project;
  let installOutput: string;

  beforeAll(async () => {
    project = new Project();
    const testing = { '@types/jest': '^30', jest: '^30', 'ts-jest': '^29.4' };
    layOutNestProject(project, version, { ...testing, ...nestPackages(version, 'testing') });
    project.copy('test/package/fixtures/starter', 'src');
    project.write('src/app.module.ts', codeWith('class AppModule', GUIDE));
    if (version.nest === 12) {
      const [override] = /npm pkg set [^`]+/.exec(readPage(GUIDE))!;
      await run(project.folder, 'sh', ['-ec', override]);
    }
    await project.npm('install');
    installOutput = await project.npm('install', MODULE_TARBALL);
  });
  afterAll(() => project.remove());

  it('installs the tarball with no flag and no conflict, and gets no optional peer', async () => {
    for (const page of ['README.md', GUIDE]) {
      expect(codeWith('.tgz', page)).toContain(`release/${basename(MODULE_TARBALL)}`);
    }
    expect(installOutput).not.toMatch(/ERESOLVE|EBADENGINE|peer/i);
    await project.npm('ls', '--all');
    const { peerDependenciesMeta } = JSON.parse(readPage('release/onceward-nestjs/package.json'));
    const present = ['@nestjs/swagger', ...Object.keys(peerDependenciesMeta)].filter((name) =>
      existsSync(join(project.folder, 'node_modules', name)),
    );
    expect(present).toEqual(['@types/express']);
  });

  it("type-checks the package's declarations, and gives the guide's answers", async () => {
    await project.tsc('--skipLibCheck', 'false', '--types', 'node,jest');
    const port = await freePort();
    await untilListening(project.start('dist/main.js', { PORT: String(port) }), port);

    const [first, ...others] = await curlAnswers(codeWith('curl', GUIDE), port);
    expect(first).toMatchObject({ status: 201, replayed: 'false', body: { amount: 10 } });
    expect(others).toMatchObject([{ ...first, replayed: 'true' }, { status: 422 }]);
  });

  it('type-checks with moduleResolution: node', async () => {
    const legacy = ['--module', 'commonjs', '--moduleResolution', 'node', '--esModuleInterop'];
    const allowed = esm ? ['--ignoreDeprecations', '6.0'] : [];
    const strictly = ['--noEmit', '--skipLibCheck', 'false', '--types', 'node,jest'];
    expect(await project.tsc(...legacy, ...allowed, ...strictly)).toBe('');
  });

  it('loads in its Jest, the contract suites too', async () => {
    project.write('jest.config.json', {
      roots: ['src'],
      transform: { '\\.ts$': ['ts-jest', { useESM: esm }] },
      extensionsToTreatAsEsm: esm ? ['.ts'] : [],
      moduleNameMapper: { '^(\\./app\\.module)\\.js$': '$1' },
    });
    const flags = esm ? ['--experimental-vm-modules'] : [];
    const output = await project.node(...flags, 'node_modules/jest/bin/jest.js');
    expect(output).toMatch(/Tests: +(\d\d+) passed, \1 total/);
  });

  it('starts in the other module format too', async () => {
    const load = esm ? 'require' : 'await import';
    const script = `
      const { NestFactory } = ${load}('@nestjs/core');
      const { IdempotencyModule, IdempotencyStore } = ${load}('@onceward/nestjs');
      NestFactory.createApplicationContext(IdempotencyModule, { logger: false }).then((app) => {
        console.log(app.get(IdempotencyStore).info.backend);
        return app.close();
      });`;
    const format = `--input-type=${esm ? 'commonjs' : 'module'}`;
    expect(await project.node(format, '--eval', script)).toBe('memory\n');
  });
});
