import { cpSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { SETUP_TOKEN } from '../support/cms-process.js';
import { freePort } from '../support/network.js';
import { runQuickstart } from '../support/quickstart.js';
import { eventually } from '../support/waiting.js';
import { checkShopExample } from './suites/shop-example.js';
import { layOutNestProject, NEST_VERSIONS } from './support/nest-versions.js';
import { codeWith, curlAnswers, deadLinks } from './support/pages.js';
import { Project, ROOT, run, untilListening, VERSION } from './support/project.js';

const GUIDE = 'docs/module/guide.md';

const NOT_SOURCE = /(^|\/)(node_modules|dist)$|^(\.git|\.env|coverage|data|release)$/;

/** The README's line that has this text in it, for a clone in `folder`. */
function readmeLine(text: string, folder = '') {
  const lines = codeWith(text, 'README.md').split('\n');
  return lines.find((line) => line.includes(text))!.replace('/path/to/onceward', folder);
}

/** Each gives the command that installs a copy of the working tree, and the name that it gets. */
const SOURCES = [
  {
    source: "npm pack's file",
    name: 'onceward',
    async commandFor(copy: Project) {
      symlinkSync(join(ROOT, 'node_modules'), join(copy.folder, 'node_modules'));
      await copy.npm('pack');
      rmSync(join(copy.folder, 'node_modules'));
      return `npm install ${join(copy.folder, `onceward-${VERSION}.tgz`)}`;
    },
  },
  {
    source: 'git, as the README says',
    name: '@onceward/nestjs',
    async commandFor({ folder }: Project) {
      const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
      await run(folder, 'git', ['init']);
      await run(folder, 'git', ['add', '.']);
      await run(folder, 'git', [
        ...identity,
        'commit',
        '--no-gpg-sign',
        '--no-verify',
        '-m',
        'All',
      ]);
      return readmeLine('git+file:', folder);
    },
  },
];

describe.each(SOURCES)('onceward, installed from $source', ({ name, commandFor }) => {
  let installOutput: string;
  let copy: Project;
  let project: Project;
  // With `--no`, npx fails if the program is missing, instead of asking the registry for it.
  const NPX = ['--no', '--', 'onceward'];

  beforeAll(async () => {
    [copy, project] = [new Project(), new Project()];
    const filter = (path: string) => !NOT_SOURCE.test(relative(ROOT, path));
    cpSync(ROOT, copy.folder, { recursive: true, filter });
    layOutNestProject(project, NEST_VERSIONS.at(-1)!, {});
    const script = [readmeLine('overrides.file-type'), await commandFor(copy)].join('\n');
    installOutput = await run(project.folder, 'sh', ['-ec', script]);
  });
  afterAll(() => Promise.all([copy.remove(), project.remove()]));

  it('installs without a warning about engines or peers', () => {
    expect(installOutput).not.toMatch(/EBADENGINE|ERESOLVE/);
  });

  it("holds the build and the README's pages, and no source", () => {
    const folder = join(project.folder, 'node_modules', name);
    const files = readdirSync(folder);
    expect(deadLinks(folder)).toEqual([]);
    expect(files).toEqual(expect.arrayContaining(['.env.example', 'dist', 'LICENSE']));
    expect(files).not.toContain('src');
  });

  it(`gives a Nest application the module, with its types, as ${name}`, async () => {
    project.copy('test/package/fixtures/starter/main.ts', 'src/main.ts');
    const entries = `export { PgLedger } from '${name}/pg';\nexport * from '${name}/testing';\n`;
    const module = codeWith('class AppModule', GUIDE).replace('@onceward/nestjs', name);
    project.write('src/app.module.ts', module + entries);
    await project.tsc();
    const port = await freePort();
    await untilListening(project.start('dist/main.js', { PORT: String(port) }), port);

    const [first, ...others] = await curlAnswers(codeWith('curl', GUIDE), port);
    expect(others).toMatchObject([{ ...first, replayed: 'true' }, { status: 422 }]);
  });

  it('runs examples/shop, which finishes a checkout that it was killed in', () =>
    checkShopExample(project, name));

  it('has --version and --help', async () => {
    expect(await run(project.folder, 'npx', [...NPX, '--version'])).toBe(`${VERSION}\n`);
    expect(await run(project.folder, 'npx', [...NPX, '--help'])).toMatch(/usage[^]*--version/i);
  });

  it('runs the quickstart under npx, and serves the console and the API reference', async () => {
    const [admin, api] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const env = { ADMIN_LISTEN_ADDR: admin, API_LISTEN_ADDR: api, LYEVE_SETUP_TOKEN: SETUP_TOKEN };
    const server = project.startProgram('npx', NPX, env);
    const get = (path: string) => fetch(`http://${admin}${path}`);
    await eventually(async () => {
      const answer = await get('/startup').catch(() => undefined);
      if (!answer?.ok) throw new Error(`It did not start:\n${server.output}`);
    }, 90_000);

    const answers = await runQuickstart(`http://${admin}`, `http://${api}`, SETUP_TOKEN);
    const [first, replay, , stats, , again] = answers;
    expect(replay).toEqual(first);
    expect(again.id).not.toBe(first.id);
    expect(stats.backend.backend).toBe('memory');
    expect(readdirSync(join(project.folder, 'data'))).toContain('onceward.db');

    for (const page of ['/', '/api/admin/docs']) {
      const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await get(page)).text())!;
      expect((await fetch(new URL(script!, `http://${admin}${page}`))).status).toBe(200);
    }
  });
});
