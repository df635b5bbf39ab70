/**
 * Fills a real Strapi, and keeps its export and its API's answers in `recorded`. It needs Strapi:
 *
 *   npm ci --ignore-scripts --prefix bench/strapi && npx tsx test/strapi/record.ts
 */
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import sharp from 'sharp';
import { requireCondaNode } from '../support/conda-packages.js';
import { freePort } from '../support/network.js';
import { PostgresServer } from '../support/postgres-server.js';
import { COMPONENTS, TYPES } from './schemas.js';

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const project = mkdtempSync(join(tmpdir(), 'onceward-strapi-'));

function write(path: string, content: string | Buffer) {
  mkdirSync(dirname(join(project, path)), { recursive: true });
  writeFileSync(join(project, path), content);
}

async function makeProject() {
  for (const name of ['package.json', 'config']) {
    cpSync(beside(`../../bench/strapi/${name}`), join(project, name), { recursive: true });
  }
  symlinkSync(beside('../../bench/strapi/node_modules'), join(project, 'node_modules'));
  cpSync(beside('fill.cjs'), join(project, 'fill.cjs'));
  mkdirSync(join(project, 'public/uploads'), { recursive: true });

  for (const [uid, attributes] of Object.entries(COMPONENTS)) {
    const collectionName = `components_${uid.replace(/\W/g, '_')}`;
    const schema = { collectionName, info: { displayName: uid.split('.')[1] }, attributes };
    write(`src/components/${uid.replace('.', '/')}.json`, JSON.stringify(schema));
  }
  for (const [name, type] of Object.entries(TYPES)) {
    const info = { singularName: name, pluralName: `${name}s`, displayName: name.toUpperCase() };
    const schema = {
      kind: 'collectionType',
      collectionName: `${name.replace('-', '_')}s`,
      info,
      ...type,
    };
    write(`src/api/${name}/content-types/${name}/schema.json`, JSON.stringify(schema));
    const factories = { controllers: 'Controller', routes: 'Router', services: 'Service' };
    for (const [folder, kind] of Object.entries(factories)) {
      const made = `require('@strapi/strapi').factories.createCore${kind}('api::${name}.${name}')`;
      write(`src/api/${name}/${folder}/${name}.js`, `module.exports = ${made};`);
    }
  }
  const square = (background: string, width: number) =>
    sharp({ create: { width, height: width, channels: 3, background } })
      .png()
      .toBuffer();
  write('red.png', await square('red', 8));
  write('blue été.png', await square('blue', 300));
  write('notes.txt', 'Flour, water, salt.\n');
}

const postgres = await PostgresServer.start();
try {
  await makeProject();
  const env = {
    NODE_ENV: 'production',
    STRAPI_TELEMETRY_DISABLED: 'true',
    PORT: String(await freePort()),
    DATABASE_URL: await postgres.createDatabase(),
    SECRET: randomUUID(),
  };
  const run = (...args: string[]) =>
    execFileSync(requireCondaNode(22), args, { cwd: project, env, stdio: 'inherit' });
  run('fill.cjs');
  run('node_modules/@strapi/strapi/bin/strapi.js', 'export', '--no-encrypt', '--file', 'export');
  cpSync(join(project, 'export.tar.gz'), beside('recorded/export.tar.gz'));
  const answers = readFileSync(join(project, 'answers.json'));
  writeFileSync(beside('recorded/answers.json.gz'), gzipSync(answers));
} finally {
  await postgres.stop();
  rmSync(project, { recursive: true, force: true });
}
