import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import ts from 'typescript';
import { RELEASE } from '../support/release-build.js';
import { fixturePath } from './recording.js';

const CONSUMER = resolve('test/releases/consumer');
const FILES = readdirSync(CONSUMER).map((name) => `${CONSUMER}/${name}`);
const released = (entry: string) => fixturePath(`types/${entry}.d.ts`);
const current = (entry: string) => resolve(`src/idempotency/${entry}.ts`);

function programOn(fileOf: (entry: string) => string, oldProgram?: ts.Program) {
  const options = {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
    strict: true,
    experimentalDecorators: true,
    paths: {
      '@onceward/nestjs': [fileOf('index')],
      '@onceward/nestjs/testing': [fileOf('testing/index')],
    },
  };
  return ts.createProgram({ rootNames: FILES, options, oldProgram });
}

function errorsOf(program: ts.Program) {
  const errors = FILES.flatMap((file) =>
    program.getSemanticDiagnostics(program.getSourceFile(file)),
  );
  return ts.formatDiagnostics(errors, ts.createCompilerHost({}));
}

describe(`a program written against ${RELEASE}`, () => {
  const program = programOn(current);

  function exportsOf(file: string) {
    const checker = program.getTypeChecker();
    const module = checker.getSymbolAtLocation(program.getSourceFile(file)!)!;
    return checker.getExportsOfModule(module).map((alias) => ({
      name: alias.name,
      isValue: (checker.getAliasedSymbol(alias).flags & ts.SymbolFlags.Value) !== 0,
    }));
  }

  it("compiles against that release's declarations", () => {
    expect(errorsOf(programOn(released, program))).toBe('');
  });

  it("compiles against today's", () => {
    expect(errorsOf(program)).toBe('');
  });

  it.each(['index', 'testing/index'])('finds every export of %s', (entry) => {
    const expected = exportsOf(released(entry));
    expect(expected.length).toBeGreaterThan(0);
    expect(exportsOf(current(entry))).toEqual(expect.arrayContaining(expected));
  });
});
