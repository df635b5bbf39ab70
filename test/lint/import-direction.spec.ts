import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, it } from '@jest/globals';

const from = (specifier: string) => `import { a } from '${specifier}';`;

const REFUSED = [
  ['idempotency/core/a.ts', from('@nestjs/common'), 'knows no framework'],
  ['idempotency/core/a.ts', from('rxjs/operators'), 'knows no framework'],
  ['idempotency/ports/a.ts', "import type { A } from 'express';", 'knows no framework'],
  ['idempotency/stores/redis/a.ts', from('fastify'), 'knows no framework'],
  ['idempotency/core/a.ts', from('ioredis'), 'knows no Redis'],
  ['idempotency/nest/a.ts', from('@nestjs/swagger'), 'Swagger'],
  ['idempotency/core/a.ts', from('../stores/b.js'), 'stores is not below core'],
  ['idempotency/ports/a.ts', "export * from '../core/b.js';", 'core is not below ports'],
  ['idempotency/core/a.ts', "await import('../nest/b.js');", 'nest is not below core'],
  ['idempotency/core/a.ts', "type A = import('../index.js').A;", 'index is not below core'],
  ['idempotency/nest/a.ts', from('../../cms/users/b.js'), 'idempotency imports nothing'],
  ['cms/platform/http/a.ts', from('../../auth/b.js'), 'auth is not below platform'],
  ['cms/entries/a.ts', from('../audit/b.js'), 'audit is not below entries'],
  ['cms/users/a.ts', from('../settings/b.js'), 'settings is not below users'],
  ['cms/users/a.ts', "export { a } from '../bootstrap/b.js';", 'bootstrap is not below users'],
  ['cms/users/a.ts', from('../../idempotency/core/b.js'), 'cms imports'],
  ['cms/unheard-of/a.ts', from('../platform/b.js'), 'Give cms/unheard-of a layer'],
  ['console/app/a.tsx', from('../../cms/users/b.js'), 'console imports'],
];

const ALLOWED = [
  ['idempotency/core/a.ts', from('../ports/b.js')],
  ['idempotency/stores/redis/a.ts', from('ioredis')],
  ['cms/bootstrap/a.ts', from('../audit/b.js')],
  ['cms/users/a.ts', from('../../idempotency/index.js')],
  ['console/app/a.tsx', from('../features/idempotency/b.js')],
];

// The project's own configuration, less the rules that need these files to exist.
const LINT = `
  import { ESLint } from 'eslint';
  import tseslint from 'typescript-eslint';
  const eslint = new ESLint({
    overrideConfig: tseslint.configs.disableTypeChecked,
    ruleFilter: ({ ruleId }) => ruleId === 'layers/import-direction',
  });
  const found = [];
  for (const [file, code] of JSON.parse(process.argv[1])) {
    const [{ messages }] = await eslint.lintText(code, { filePath: 'src/' + file });
    found.push(messages.map(({ severity, message }) => [severity, message]));
  }
  console.log(JSON.stringify(found));`;

describe('the lint', () => {
  const cases = [...REFUSED, ...ALLOWED];
  let found: unknown[];
  const problemsWith = (file: string, code: string) =>
    found[cases.findIndex((each) => each[0] === file && each[1] === code)];

  beforeAll(() => {
    const args = ['--input-type=module', '--eval', LINT, JSON.stringify(cases)];
    found = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
  });

  it.each(REFUSED)('refuses, in %s, %s', (file, code, reason) => {
    expect(problemsWith(file, code)).toEqual([[2, expect.stringContaining(reason)]]);
  });

  it.each(ALLOWED)('allows, in %s, %s', (file, code) => {
    expect(problemsWith(file, code)).toEqual([]);
  });
});
