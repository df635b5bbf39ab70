import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { requireProgram } from '../../test/support/system-packages.js';
import { fromRoot } from '../rig/paths.js';
import { number } from './output.js';

export function describeMachine(): string {
  const model = cpus()[0]?.model ?? 'an unknown processor';
  const hardware = `${availableParallelism()} cores of ${model}, ${number(totalmem() / 2 ** 30)} GiB`;
  const versions = [
    `Node ${process.versions.node}`,
    `NestJS ${packageVersion('node_modules/@nestjs/core')}`,
    `Redis ${programVersion('redis-server')}`,
    `PostgreSQL ${programVersion('postgres')}`,
    `libsql ${packageVersion('node_modules/libsql')}`,
    `@node-idempotency/nestjs ${packageVersion('bench/peer/node_modules/@node-idempotency/nestjs')}`,
  ];
  return [
    `Command: \`${['npm run bench --', ...process.argv.slice(2)].join(' ').replace(/ --$/, '')}\`.`,
    `Machine: ${hardware}, ${type()} ${arch()}, shared by the load and all servers.`,
    `Load average at the start: ${number(loadavg()[0] ?? NaN, 1)}.`,
    `Versions: ${versions.join(', ')}.`,
  ].join('\n');
}

function packageVersion(folder: string): string {
  const file = fromRoot(`${folder}/package.json`);
  if (!existsSync(file)) return 'not installed';
  return (JSON.parse(readFileSync(file, 'utf8')) as { version: string }).version;
}

function programVersion(program: 'redis-server' | 'postgres'): string {
  const text = execFileSync(requireProgram(program), ['--version'], { encoding: 'utf8' });
  return /\d+(\.\d+)+/.exec(text)?.[0] ?? 'of an unknown version';
}
