import { cpSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { SETUP_TOKEN } from '../support/cms-process.js';
import { freePort } from '../support/network.js';
import { runQuickstart } from '../support/quickstart.js';
import { eventually } from '../support/waiting.js';
import { Project, ROOT, run, VERSION } from './support/project.js';

const NOT_SOURCE = /(^|\/)(node_modules|dist)$|^(\.git|\.env|coverage|data|release)$/;

/** Each makes something that `npm install` takes out of a copy of the working tree. */
const SOURCES: Record<string, (copy: Project) => Promise<string>> = {
  async "npm pack's file"(copy) {
    symlinkSync(join(ROOT, 'node_modules'), join(copy.folder, 'node_modules'));
    await copy.npm('pack');
    rmSync(join(copy.folder, 'node_modules'));
    return join(copy.folder, `onceward-${VERSION}.tgz`);
  },
  async 'a git URL'({ folder }) {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    await run(folder, 'git', ['init']);
    await run(folder, 'git', ['add', '.']);
    await run(folder, 'git', [...identity, 'commit', '--no-gpg-sign', '--no-verify', '-m', 'All']);
    return `git+file://${folder}`;
  },
};

describe.each(Object.keys(SOURCES))('onceward, installed from %s', (source) => {
  let copy: Project;
  let project: Project;
  // With `--no`, npx fails if the program is missing, instead of asking the registry for it.
  const NPX = ['--no', '--', 'onceward'];

  beforeAll(async () => {
    [copy, project] = [new Project(), new Project()];
    const filter = (path: string) => !NOT_SOURCE.test(relative(ROOT, path));
    cpSync(ROOT, copy.folder, { recursive: true, filter });
    project.write('package.json', { private: true });
    await project.npm('install', await SOURCES[source]!(copy));
  });
  afterAll(() => Promise.all([copy.remove(), project.remove()]));

  it('holds the build, and no source', () => {
    const files = readdirSync(join(project.folder, 'node_modules/onceward'));
    expect(files).toEqual(expect.arrayContaining(['.env.example', 'dist', 'LICENSE']));
    expect(files).not.toContain('src');
  });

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
