import type { Project } from './project.js';

/** Each major version of Nest, as its own starter sets a project up. */
export const NEST_VERSIONS = [
  {
    nest: 11,
    type: 'commonjs',
    typescript: '^5.7',
    config: '^4',
    graphql: '^13',
    bullmq: '^5',
  },
  {
    nest: 12,
    type: 'module',
    typescript: '~6.0',
    config: '^12',
    graphql: '^14',
    bullmq: '^6',
  },
];

export type NestVersion = (typeof NEST_VERSIONS)[number];

export function nestPackages({ nest }: NestVersion, ...names: string[]) {
  return Object.fromEntries(names.map((name) => [`@nestjs/${name}`, `^${nest}`]));
}

export function layOutNestProject(project: Project, version: NestVersion, more: object) {
  project.write('package.json', {
    private: true,
    type: version.type,
    dependencies: {
      ...nestPackages(version, 'common', 'core', 'platform-express'),
      '@types/express': '^5',
      '@types/node': '^20',
      'reflect-metadata': '^0.2',
      rxjs: '^7.8',
      typescript: version.typescript,
      ...more,
    },
  });
  project.write('tsconfig.json', {
    compilerOptions: {
      target: 'es2023',
      module: 'nodenext',
      types: ['node'],
      strict: true,
      isolatedModules: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      skipLibCheck: true,
      skipDefaultLibCheck: true,
      rootDir: 'src',
      outDir: 'dist',
    },
    include: ['src'],
  });
}
