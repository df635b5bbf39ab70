// The command line loads this file too, and must not load Nest with it.

/** Each file's JSON, by its path in the folder. */
export type Files = Record<string, unknown>;

export const LOCALES_FILE = 'locales.json';
export const RULES_FILE = 'access-rules.json';

export const DEFINITION_FOLDERS = ['types', 'components'] as const;

/** The `name` inside a file identifies its definition. The file's own name is free. */
const DEFINITION_FILE = /^(types|components)\/[^/\\]{1,250}\.json$/;

export const isSchemaFile = (path: string): boolean =>
  DEFINITION_FILE.test(path) || path === LOCALES_FILE || path === RULES_FILE;
