import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const forbidImports = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });

export default defineConfig(
  globalIgnores(['**/dist', 'release', 'coverage', 'data', 'test/releases/*/types']),
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}', 'bench/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // In Nest a class is also a shape: DTOs and ports are classes so that they exist at run time.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['src/console/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    rules: forbidImports({
      regex: '^(\\.\\./)+(cms/|idempotency/index)',
      message: 'The console is built on the Admin API alone.',
    }),
  },
  {
    files: ['test/**', '**/*.spec.ts'],
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
  {
    files: ['src/*.ts', 'src/cms/**'],
    ignores: ['**/*.spec.ts'],
    rules: forbidImports({
      regex: '^(\\.\\.?/)+idempotency/(?!(pg/)?index\\.js$|internal\\.js$)',
      message: 'The CMS uses the public surface of the module: idempotency/index.js.',
    }),
  },
  {
    files: ['src/idempotency/**'],
    rules: forbidImports(
      { regex: '/(cms|console)/', message: 'The module knows nothing of the CMS.' },
      { regex: '^@nestjs/swagger', message: 'As a peer, Swagger breaks installs on Nest 11.' },
    ),
  },
  {
    files: ['src/idempotency/core/**'],
    ignores: ['**/*.spec.ts'],
    rules: forbidImports({
      regex: '^(@nestjs/|express|ioredis)|/(cms|console|http|admin)/',
      message: 'The core knows nothing of Nest, Express or Redis.',
    }),
  },
);
