import { isProbe } from '../platform/health/probe-paths.js';
import type { Route } from './operations.js';

const STRICT = '`handling=strict` makes an unknown parameter or member a 422.';

const IGNORED_INPUT = {
  description: 'The parameters and members that had no effect, each percent-encoded.',
  schema: { type: 'string' },
} as const;

/** Call it last: a route that takes a key has a `Prefer` header already. */
export function describeIgnoredInput({ path, operation }: Route): void {
  if (isProbe(path)) return;
  const parameters = (operation.parameters ??= []);
  const prefer = parameters.find((parameter) => 'name' in parameter && parameter.name === 'Prefer');
  if (prefer && 'name' in prefer) {
    prefer.description = `${prefer.description} ${STRICT}`;
  } else {
    const schema = { type: 'string' };
    parameters.push({ in: 'header', name: 'Prefer', required: false, description: STRICT, schema });
  }

  for (const [status, answer] of Object.entries(operation.responses)) {
    if (!status.startsWith('2') || !answer || '$ref' in answer) continue;
    answer.headers = { ...answer.headers, 'X-Ignored-Input': IGNORED_INPUT };
  }
}
