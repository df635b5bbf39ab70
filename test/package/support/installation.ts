import { afterAll, beforeAll } from '@jest/globals';
import { layOutNestProject, nestPackages, type NestVersion } from './nest-versions.js';
import { codeBlocks } from './pages.js';
import { MODULE_TARBALL, Project } from './project.js';
import { Remote } from './remote.js';

/** fixtures/host and the docs' recipes, in a project that has the packed module and the usual add-ons. */
export class Installation {
  private project!: Project;
  /** The process of its `main.ts`, in which every application runs. */
  main!: Remote;

  constructor(readonly version: NestVersion) {
    beforeAll(() => this.install());
    afterAll(() => this.project.remove());
  }

  start(file: string, env: Record<string, string> = {}) {
    return new Remote(this.project.start(file, env));
  }

  private async install() {
    const { version } = this;
    const project = (this.project = new Project());
    layOutNestProject(project, version, {
      ...nestPackages(version, 'bullmq', 'microservices', 'passport', 'platform-fastify'),
      ...nestPackages(version, 'platform-ws', 'swagger', 'terminus', 'websockets'),
      '@apollo/server': '^5',
      '@as-integrations/express5': '^1',
      '@as-integrations/fastify': '^3',
      '@fastify/compress': '^8',
      '@fastify/helmet': '^13',
      '@fastify/multipart': '^10',
      '@fastify/view': '^11',
      '@grpc/grpc-js': '^1',
      '@grpc/proto-loader': '^0.8',
      '@nestjs/apollo': version.graphql,
      '@nestjs/config': version.config,
      '@nestjs/graphql': version.graphql,
      '@opentelemetry/api': '^1',
      '@types/compression': '^1',
      '@types/ejs': '^3',
      '@types/passport-http-bearer': '^1',
      '@types/pg': '^8',
      '@types/ws': '^8',
      bullmq: version.bullmq,
      'class-transformer': '^0.5',
      'class-validator': '^0.15',
      compression: '^1',
      ejs: '^3',
      graphql: '^16',
      helmet: '^8',
      ioredis: '^5',
      kafkajs: '^2',
      passport: '^0.7',
      'passport-http-bearer': '^1',
      pg: '^8',
      ws: '^8',
    });
    project.copy('test/package/fixtures/host', 'src');
    for (const code of codeBlocks('docs/module/guide.md')) {
      const file = /^\/\/ (\S+\.ts)\n/.exec(code)?.[1];
      if (file) project.write(`src/recipes/${file}`, code);
    }
    await project.npm('install', '--ignore-scripts', MODULE_TARBALL);
    await project.tsc();
    this.main = this.start('dist/main.js');
  }
}
