import { posix, relative, sep } from 'node:path';

/**
 * Each part's layers, lowest first. A file may import from its own folder and from lower layers.
 * Folders in one layer don't know each other, unless `+` joins them.
 */
const LAYERS = {
  idempotency: [
    ['ports'],
    ['ledger'],
    ['core'],
    ['stores'],
    ['settings'],
    ['transports'],
    ['outbox'],
    ['workflows'],
    ['admin', 'idempotency.service'],
    ['nest'],
    ['index', 'pg', 'mysql', 'mongoose', 'testing'],
  ],
  cms: [
    ['platform'],
    ['roles', 'mail'],
    ['fields', 'api-keys', 'users', 'settings', 'rate-limit'],
    ['tenants'],
    ['auth', 'content-types+entries'],
    ['media', 'permissions', 'receipts', 'extensions'],
    ['spreadsheets', 'schema-files'],
    // These only listen, watch or describe, so no feature that writes knows them.
    ['audit', 'webhooks', 'cache', 'capture', 'idempotency-activity', 'overload', 'console'],
    ['metrics', 'openapi'],
    ['cli'],
    ['bootstrap'],
    ['index'],
  ],
};

/** What each part may import from the others. */
const BETWEEN_PARTS = {
  shared: [],
  client: [],
  idempotency: [],
  cms: ['shared/', 'client/index', 'idempotency/index', 'idempotency/pg/index'],
  console: ['shared/', 'client/index'],
  main: ['cms/'],
};

const FRAMEWORKS = /^(@nestjs\/|@fastify\/|(rxjs|express|fastify)(\/|$))/;

/** The packages that files must not know, by the start of their path. */
const UNKNOWN_PACKAGES = [
  [/^idempotency\/(ports|ledger|core|stores)\//, FRAMEWORKS, 'This layer knows no framework.'],
  [/^idempotency\/(ports|core)\//, /^(ioredis|pg)(\/|$)/, 'This layer knows no Redis or database.'],
  [/^idempotency\//, /^@nestjs\/swagger/, 'As a peer, Swagger breaks installs on Nest 11.'],
];

/** Takes paths from `src/`, without their extension. */
function placeOf(path) {
  const [part, folder] = path.split('/');
  const holds = (names) => names.split('+').includes(folder);
  const level = LAYERS[part]?.findIndex((layer) => layer.some(holds));
  return { part, folder, level, group: LAYERS[part]?.[level]?.find(holds) };
}

function problemWith(file, specifier) {
  if (!specifier.startsWith('.')) {
    return UNKNOWN_PACKAGES.find(
      ([files, names]) => files.test(file) && names.test(specifier),
    )?.[2];
  }
  const target = posix.join(posix.dirname(file), specifier).replace(/\.js$/, '');
  const [from, to] = [placeOf(file), placeOf(target)];
  if (from.part !== to.part) {
    const allowed = BETWEEN_PARTS[from.part] ?? [];
    if (allowed.some((start) => target.startsWith(start))) return undefined;
    return `From outside itself, ${from.part} imports ${allowed.join(', ') || 'nothing'}.`;
  }
  const stray = [from, to].find(({ level }) => level === -1);
  if (stray) return `Give ${stray.part}/${stray.folder} a layer in eslint.layers.js.`;
  if (from.group === to.group || to.level < from.level) return undefined;
  return `Imports run down only, and ${to.folder} is not below ${from.folder}.`;
}

/** Checks the direction of every kind of import, that of types included. */
export const importDirection = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const path = relative(`${import.meta.dirname}/src`, context.filename);
    const file = path.replaceAll(sep, '/').replace(/\.tsx?$/, '');
    const check = ({ source }) => {
      const message = typeof source?.value === 'string' && problemWith(file, source.value);
      if (message) context.report({ node: source, message });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      TSImportType: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};
