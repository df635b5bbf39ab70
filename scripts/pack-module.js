// Writes the package @onceward/nestjs into release/, as a folder and as a tarball.
import { entry, pack, ROOT_MANIFEST } from './packing.js';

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
  mysql2: '^3.27',
  pg: '^8.23',
  'typeorm-transactional': '^0.5',
};

function manifestOf({ dependencies }) {
  return {
    name: '@onceward/nestjs',
    description: 'A NestJS module in which a write with an Idempotency-Key runs once',
    keywords: ['idempotency', 'idempotency-key', 'nestjs', 'redis'],
    exports: {
      '.': entry('index.js'),
      './pg': entry('pg/index.js'),
      './mysql': entry('mysql/index.js'),
      './mongoose': entry('mongoose/index.js'),
      './testing': entry('testing/index.js'),
      './package.json': './package.json',
    },
    typesVersions: {
      '*': {
        pg: ['./cjs/pg/index.d.ts'],
        mysql: ['./cjs/mysql/index.d.ts'],
        mongoose: ['./cjs/mongoose/index.d.ts'],
        testing: ['./cjs/testing/index.d.ts'],
      },
    },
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

pack({
  project: 'tsconfig.module.json',
  readme: 'src/idempotency/README.md',
  manifest: manifestOf(ROOT_MANIFEST),
});
