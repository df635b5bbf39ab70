import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import ts from 'typescript';
import { deadLinks, readPage } from './support/pages.js';
import { MODULE_FOLDER, MODULE_TARBALL, ROOT, run } from './support/project.js';

const read = (path: string) => readFileSync(join(MODULE_FOLDER, path), 'utf8');

/** What an import stands for, where the types are a package of their own. */
const TYPED_APART: Record<string, string[]> = {
  express: ['@types/express'],
  pg: ['pg', '@types/pg'],
};

function specifiersIn(code: string) {
  const literal = ts.preProcessFile(code, true, true).importedFiles.map(({ fileName }) => fileName);
  const throughConstants = [...code.matchAll(/\bimport\(([A-Z_]+)\)/g)].map(
    ([, name]) => RegExp(`const ${name} = '(.*)'`).exec(code)![1]!,
  );
  return [...literal, ...throughConstants];
}

function importedPackages() {
  const files = readdirSync(MODULE_FOLDER, { recursive: true, encoding: 'utf8' });
  const specifiers = files
    .filter((file) => /\.(js|ts)$/.test(file))
    .flatMap((file) => specifiersIn(read(file)))
    .filter((name) => !/^(\.|node:)/.test(name));
  const names = specifiers.map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)![0]);
  return new Set(names.flatMap((name) => TYPED_APART[name] ?? name));
}

/** The packages that a file imports, directly or not, in its code and its declarations. */
function reachedFrom(file: string, seen = new Set<string>()): string[] {
  if (seen.has(file)) return [];
  seen.add(file);
  return [file, file.replace(/js$/, 'd.ts')]
    .flatMap((each) => specifiersIn(read(each)))
    .flatMap((name) => (name.startsWith('.') ? reachedFrom(join(file, '..', name), seen) : name));
}

function exportsOf(entry: string) {
  const file = join(MODULE_FOLDER, entry);
  const program = ts.createProgram([file], { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(file)!)!;
  return checker.getExportsOfModule(module).map((exported) => {
    const isAlias = exported.flags & ts.SymbolFlags.Alias;
    const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
    const comment = ts.displayPartsToString(symbol.getDocumentationComment(checker));
    return { name: exported.name, comment };
  });
}

describe('the tarball of @onceward/nestjs', () => {
  it('passes publint', async () => {
    const output = await run(ROOT, 'node_modules/.bin/publint', ['--strict', MODULE_TARBALL]);
    expect(output).toContain('All good');
  });

  it('has the right types in every resolution mode', async () => {
    const output = await run(ROOT, 'node_modules/.bin/attw', [MODULE_TARBALL]);
    expect(output).toContain('No problems found');
  });

  it('holds the two builds, a README and the licence, and no test', async () => {
    const files = (await run(ROOT, 'tar', ['-tzf', MODULE_TARBALL])).trim().split('\n');
    expect(new Set(files.map((file) => file.split('/')[1]))).toEqual(
      new Set(['cjs', 'esm', 'LICENSE', 'package.json', 'README.md']),
    );
    expect(files.filter((file) => file.includes('.spec.'))).toEqual([]);
  });

  it('links from its README to nothing that it lacks', () => {
    expect(deadLinks(MODULE_FOLDER)).toEqual([]);
  });

  it('depends on just what it imports', () => {
    const { dependencies, peerDependencies } = JSON.parse(read('package.json'));
    const declared = Object.keys({ ...dependencies, ...peerDependencies });
    expect(new Set(declared)).toEqual(importedPackages());
  });

  it.each([
    ['index.js', []],
    ['testing/index.js', []],
    ['pg/index.js', ['pg']],
    ['mysql/index.js', ['mysql2']],
  ])('needs for %s only the drivers %j', (entry, drivers) => {
    const reached = reachedFrom(`esm/${entry}`).map((name) => name.split('/')[0]);
    expect(['pg', 'mysql2', 'mongoose'].filter((name) => reached.includes(name))).toEqual(drivers);
  });

  it.each([
    'esm/index.d.ts',
    'esm/pg/index.d.ts',
    'esm/mysql/index.d.ts',
    'esm/mongoose/index.d.ts',
    'esm/testing/index.d.ts',
  ])('describes each export of %s, in a comment and in the reference', (entry) => {
    const reference = readPage('docs/module/reference.md');
    const exported = exportsOf(entry);
    expect(exported.length).toBeGreaterThan(0);
    expect(exported.filter(({ comment }) => comment === '')).toEqual([]);
    expect(exported.filter(({ name }) => !RegExp(`\\b${name}\\b`).test(reference))).toEqual([]);
  });
});
