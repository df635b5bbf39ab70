// Writes the package @onceward/nestjs into release/, as a folder and as a tarball.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const RELEASE = join(ROOT, 'release');
const FOLDER = join(RELEASE, 'onceward-nestjs');
const TSC = createRequire(import.meta.url).resolve('typescript/bin/tsc');

// Nest 11's Jest can load only CommonJS, and Nest 12's only ES modules.
const FORMATS = {
  esm: { type: 'module', flags: [] },
  cjs: {
    type: 'commonjs',
    flags: ['--module', 'commonjs', '--moduleResolution', 'bundler', '--noCheck'],
  },
};

// As required peers, npm would give a Nest 11 application their newest, ESM-only versions.
const OPTIONAL_PEERS = {
  '@nestjs/config': '^4 || ^12',
  '@nestjs/graphql': '^13 || ^14',
  '@nestjs/microservices': '^11 || ^12',
  '@nestjs/terminus': '^11 || ^12',
  '@opentelemetry/api': '^1.4',
  '@types/express': '^4.17 || ^5',
  '@types/pg': '^8.11',
  mongoose: '^8.19 || ^9',
  pg: '^8.23',
};

function manifestOf({ version, license, engines, dependencies }) {
  const entry = (file) => ({ import: `./esm/${file}`, require: `./cjs/${file}` });
  return {
    name: '@onceward/nestjs',
    version,
    description: 'A NestJS module in which a write with an Idempotency-Key runs once',
    keywords: ['idempotency', 'idempotency-key', 'nestjs', 'redis'],
    license,
    engines,
    type: 'commonjs',
    sideEffects: false,
    main: './cjs/index.js',
    types: './cjs/index.d.ts',
    exports: {
      '.': entry('index.js'),
      './pg': entry('pg/index.js'),
      './mongoose': entry('mongoose/index.js'),
      './testing': entry('testing/index.js'),
      './package.json': './package.json',
    },
    typesVersions: {
      '*': {
        pg: ['./cjs/pg/index.d.ts'],
        mongoose: ['./cjs/mongoose/index.d.ts'],
        testing: ['./cjs/testing/index.d.ts'],
      },
    },
    files: Object.keys(FORMATS),
    dependencies: Object.fromEntries(
      ['class-validator', 'ioredis', 'lru-cache', 'negotiator'].map((name) => [
        name,
        dependencies[name],
      ]),
    ),
    peerDependencies: {
      '@nestjs/common': '^11 || ^12',
      '@nestjs/core': '^11 || ^12',
      rxjs: '^7.2',
      ...OPTIONAL_PEERS,
    },
    peerDependenciesMeta: Object.fromEntries(
      Object.keys(OPTIONAL_PEERS).map((name) => [name, { optional: true }]),
    ),
  };
}

function writeManifest(folder, manifest) {
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

rmSync(RELEASE, { recursive: true, force: true });
for (const [name, { type, flags }] of Object.entries(FORMATS)) {
  const outDir = join(FOLDER, name);
  const args = [TSC, '--project', 'tsconfig.module.json', '--outDir', outDir, ...flags];
  execFileSync(process.execPath, args, { cwd: ROOT, stdio: 'inherit' });
  writeManifest(outDir, { type });
}
writeManifest(FOLDER, manifestOf(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))));
copyFileSync(join(ROOT, 'src/idempotency/README.md'), join(FOLDER, 'README.md'));
copyFileSync(join(ROOT, 'LICENSE'), join(FOLDER, 'LICENSE'));

const tarball = execFileSync('npm', ['pack', '--silent', '--pack-destination', '..'], {
  cwd: FOLDER,
  encoding: 'utf8',
  shell: process.platform === 'win32',
});
console.log(relative(ROOT, join(RELEASE, tarball.trim())));
