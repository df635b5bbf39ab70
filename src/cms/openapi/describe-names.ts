import { STATUS_CODES } from 'node:http';
import { isContentApi, type Route } from './operations.js';

/** The first that fits a path is its tag, and they are shown in this order. */
export const TAGS: readonly (readonly [name: string, paths: RegExp, description: string])[] = [
  ['Content API', /^\/api\/v1\//, 'Entries, for applications. It has a port of its own.'],
  ['Sign-in', /^\/api\/admin\/(setup|auth)\b/, 'First-run setup, and sessions.'],
  [
    'Content types',
    /^\/api\/admin\/(schemas|components|schema-files)\b/,
    'The fields that entries have.',
  ],
  [
    'Entries',
    /^\/api\/admin\/(entries|imports|batch)\b/,
    "The Content API's entry routes, on the admin port.",
  ],
  ['Media', /^\/api\/admin\/media\b/, 'Uploaded files. The Content API has these routes too.'],
  ['Users', /^\/api\/admin\/users\b/, 'Who may sign in to a tenant.'],
  ['Access rules', /^\/api\/admin\/permissions\b/, 'What each role may do.'],
  ['API keys', /^\/api\/admin\/api-keys\b/, 'Credentials for the Content API.'],
  ['Tenants', /^\/api\/admin\/tenants\b/, 'Each has its own users and content.'],
  ['Idempotency', /^\/api\/admin\/idempotency\b/, 'What became of each key.'],
  ['Webhooks', /^\/api\/admin\/webhooks\b/, 'Who is told of changes to entries and files.'],
  ['Cache', /^\/api\/admin\/cache\b/, 'The answers kept for reads with no sign-in.'],
  ['Request capture', /^\/api\/admin\/request-captures\b/, 'Recorded requests, to replay.'],
  ['Operations', /^\//, 'Settings, the audit log, probes and metrics.'],
];

/** Generated clients name their functions after this. */
export function operationIdOf(controller: string, method: string): string {
  return `${controller.replace(/Controller$/, '')}_${method}`;
}

/** Gives a route its tag, an id of its own, and a few words for each answer that has none. */
export function describeNames({ path, operation }: Route): void {
  operation.tags = TAGS.filter(([, paths]) => paths.test(path))
    .slice(0, 1)
    .map(([name]) => name);

  // A handler that both APIs serve comes numbered.
  const id = operation.operationId?.replace(/\[\d+\]$/, '') ?? path;
  operation.operationId = isContentApi(path) ? `Content_${id}` : id;

  for (const [status, answer] of Object.entries(operation.responses)) {
    if (answer && 'description' in answer) answer.description ||= STATUS_CODES[status] ?? status;
  }
}
