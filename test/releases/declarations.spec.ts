import { existsSync, readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import ts from 'typescript';
import { FIXTURES, type Fixtures } from './recording.js';

const CONSUMER = resolve('test/releases/consumer');
const current = (entry: string) => resolve(`src/idempotency/${entry}.ts`);

const filesIn = (folder: string) =>
  readdirSync(folder).flatMap((name) => (name.endsWith('.ts') ? `${folder}/${name}` : []));

/** The program for every release, and the parts for what came with this one or before it. */
function filesFor(fixtures: Fixtures) {
  const soFar = FIXTURES.slice(0, FIXTURES.indexOf(fixtures) + 1);
  const folders = soFar.map(({ release }) => `${CONSUMER}/${release}`).filter(existsSync);
  return [CONSUMER, ...folders].flatMap(filesIn);
}

/** Most of the time goes into parsing libraries, which all programs share. */
const host = ts.createCompilerHost({});
const { getSourceFile } = host;
const parsed = new Map<string, ts.SourceFile | undefined>();
host.getSourceFile = (name, ...rest) =>
  parsed.get(name) ?? parsed.set(name, getSourceFile(name, ...rest)).get(name);

function programOn(fixtures: Fixtures, fileOf: (entry: string) => string) {
  const options = {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
    strict: true,
    experimentalDecorators: true,
    paths: {
      '@onceward/nestjs': [fileOf('index')],
      '@onceward/nestjs/pg': [fileOf('pg/index')],
      '@released/*': [fixtures.path('types/*.d.ts')],
      '@onceward/nestjs/testing': [fileOf('testing/index')],
    },
  };
  return ts.createProgram({ rootNames: filesFor(fixtures), options, host });
}

function errorsOf(program: ts.Program) {
  const errors = program
    .getRootFileNames()
    .flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  return ts.formatDiagnostics(errors, host);
}

describe.each(FIXTURES)('a program written against $release', (fixtures) => {
  const released = (entry: string) => fixtures.path(`types/${entry}.d.ts`);
  const program = programOn(fixtures, current);

  function exportsOf(file: string) {
    const checker = program.getTypeChecker();
    const module = checker.getSymbolAtLocation(program.getSourceFile(file)!)!;
    return checker.getExportsOfModule(module).map((alias) => ({
      name: alias.name,
      isValue: (checker.getAliasedSymbol(alias).flags & ts.SymbolFlags.Value) !== 0,
    }));
  }

  it("compiles against that release's declarations", () => {
    expect(errorsOf(programOn(fixtures, released))).toBe('');
  });

  it("compiles against today's", () => {
    expect(errorsOf(program)).toBe('');
  });

  it.each(fixtures.entries)('finds every export of %s', (entry) => {
    const expected = exportsOf(released(entry));
    expect(expected.length).toBeGreaterThan(0);
    expect(exportsOf(current(entry))).toEqual(expect.arrayContaining(expected));
  });
});
