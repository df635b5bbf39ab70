import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { createClient } from '../../src/client/index.js';
import { Random } from '../chaos/random.js';
import { defineSchema } from '../client/schema.js';
import { launchChromium, onPlainHttp } from '../support/chromium.js';
import { onceward } from '../ops/support.js';
import { useCms } from '../support/cms-suite.js';
import { CLIENT_TARBALL, Project, ROOT, run } from './support/project.js';

const WRITES = 2000;
const RELOAD_EVERY = 150;

describe('@onceward/client, from its tarball', () => {
  const suite = useCms('sqlite', { env: { CORS_ORIGINS: '*' } });
  const project = new Project();
  const servers: Server[] = [];
  const read = (path: string) => readFileSync(join(project.folder, path), 'utf8');
  let apiKey: string;

  async function listen(server: Server) {
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  /** Loses requests, responses and ends of bodies, and now and then has the writer reload while a done write is unanswered. */
  async function startJob(name: string, total: number, hasIntents: boolean, reload: () => unknown) {
    const random = new Random(name);
    const counts = { lost: 0, reloads: 0, done: 0 };
    const proxy = createServer(async (incoming, outgoing) => {
      const { method, headers } = incoming;
      const fate = method === 'POST' ? random.between(1, 12) : 0;
      const body = await buffer(incoming).catch(() => undefined);
      if (fate >= 10) counts.lost++;
      if (!body || fate === 10) return outgoing.destroy();
      const sending = request(suite.cms.apiUrl + incoming.url, { method, headers }).end(body);
      const [response] = (await once(sending, 'response')) as [IncomingMessage];
      const answer = await buffer(response);
      if (
        response.headers['idempotency-replayed'] === 'false' &&
        ++counts.done % RELOAD_EVERY === 0
      ) {
        counts.reloads++;
        return reload();
      }
      if (fate === 11) return outgoing.destroy();
      outgoing.writeHead(response.statusCode!, response.headers);
      if (fate === 12) outgoing.write(answer.subarray(0, 9), () => outgoing.destroy());
      else outgoing.end(answer);
    });
    return { counts, job: { url: await listen(proxy), apiKey, name, total, hasIntents } };
  }

  async function stored(name: string) {
    const notes = createClient({ url: suite.cms.apiUrl, apiKey }).entries('note');
    const texts = [];
    for await (const { data } of notes.all({
      filters: { text: { starts_with: name } },
      limit: 200,
    }))
      texts.push(data.text);
    return { notes: texts.length, distinct: new Set(texts).size };
  }

  async function writeInNode(name: string, total: number, hasIntents: boolean) {
    const { job, counts } = await startJob(name, total, hasIntents, () => writer.send('reload'));
    const writer = project.start('node-writer.js', { JOB: JSON.stringify(job) });
    const [code] = await once(writer, 'exit');
    expect([code, writer.output]).toEqual([0, '']);
    return counts;
  }

  beforeAll(async () => {
    apiKey = await defineSchema(suite.root);
    project.copy('test/package/fixtures/client', '.');
    project.write('package.json', { type: 'module' });
    await project.npm('install', CLIENT_TARBALL);
    const lib = {
      entry: 'node_modules/@onceward/client/esm/index.js',
      formats: ['iife'],
      name: 'Onceward',
      fileName: 'client',
    };
    project.write('vite.config.js', `export default ${JSON.stringify({ build: { lib } })}`);
    await project.node(join(ROOT, 'node_modules/vite/bin/vite.js'), 'build');
  });
  afterAll(async () => {
    for (const server of servers) server.close().closeAllConnections();
    await project.remove();
  });

  it('passes publint, loads as CommonJS too, and is under 5 KB gzipped', async () => {
    expect(await run(ROOT, 'node_modules/.bin/publint', ['--strict', CLIENT_TARBALL])).toContain(
      'All good',
    );
    expect(await project.node('-p', 'typeof require("@onceward/client").createClient')).toBe(
      'function\n',
    );
    expect(gzipSync(read('dist/client.iife.js')).length).toBeLessThan(5000);
  });

  it('has types that follow a query, fit what the server gives, and refuse mistakes', async () => {
    const env = { ONCEWARD_TOKEN: suite.root.headers.authorization!.replace('Bearer ', '') };
    await onceward(['types', '--url', suite.cms.adminUrl, '--out', 'types.ts'], {
      cwd: project.folder,
      env,
    });
    const strict = [
      '--strict',
      '--module',
      'nodenext',
      '--lib',
      'es2023',
      '--types',
      'node',
      '--skipLibCheck',
    ];
    const typeRoots = ['--typeRoots', join(ROOT, 'node_modules/@types')];
    await project.node(
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      ...strict,
      ...typeRoots,
      'usage.ts',
    );
    expect(
      await run(project.folder, process.execPath, ['usage.js'], {
        CMS_URL: suite.cms.apiUrl,
        API_KEY: apiKey,
      }),
    ).toBe('');
  });

  it('makes each write once in Node, through losses and reloads', async () => {
    const { lost, reloads } = await writeInNode('node', WRITES, true);
    expect(await stored('node')).toEqual({ notes: WRITES, distinct: WRITES });
    expect([lost > WRITES / 5, reloads]).toEqual([true, Math.floor(WRITES / RELOAD_EVERY)]);
  });

  it('makes duplicates at a reload in the control, which names no intents', async () => {
    await writeInNode('control', RELOAD_EVERY, false);
    expect((await stored('control')).notes).toBeGreaterThan(RELOAD_EVERY);
  });

  it('makes each write once in Chromium, from another origin on plain http', async () => {
    const browser = await launchChromium();
    try {
      const page = await browser.newPage();
      const { job, counts } = await startJob('page', WRITES, true, () =>
        page.reload({ waitUntil: 'commit' }).catch(() => undefined),
      );
      const script = `${read('dist/client.iife.js')};${read('writer.js')}
        Promise.all(writeNotes(Onceward, ${JSON.stringify(job)}, sessionStorage))
          .then(() => console.log('ended: done'), (error) => console.log('ended: ' + error))`;
      const site = createServer((_, response) =>
        response.setHeader('content-type', 'text/html').end(`<script>${script}</script>`),
      );
      const ended = page.waitForEvent('console', {
        predicate: (line) => line.text().startsWith('ended'),
        timeout: 0,
      });
      await page.goto(onPlainHttp(await listen(site)));
      expect((await ended).text()).toBe('ended: done');
      expect(await stored('page')).toEqual({ notes: WRITES, distinct: WRITES });
      expect([counts.lost > WRITES / 5, counts.reloads]).toEqual([
        true,
        Math.floor(WRITES / RELOAD_EVERY),
      ]);
    } finally {
      await browser.close();
    }
  });
});
