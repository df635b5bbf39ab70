import { isContentApi, type Parameter, type Route } from './operations.js';

const TENANT: Parameter = {
  in: 'header',
  name: 'X-Tenant-ID',
  description: 'For a super admin: the slug or id of the tenant to act in.',
  schema: { type: 'string' },
};

/** Says who may call a route, from the same mark that the guard goes by. */
export function describeAccess({ path, operation }: Route): void {
  const access = operation['x-access'];
  if (access === 'public' || access === 'optional') {
    operation.security ??= [];
    return;
  }
  operation.security = isContentApi(path) ? [{ bearer: [] }, { api_key: [] }] : [{ bearer: [] }];
  operation.parameters = [...(operation.parameters ?? []), TENANT];
  if (access) {
    const needs = `Needs the role \`${access}\`${access === 'super_admin' ? '' : ' or a higher one'}.`;
    operation.description = [operation.description, needs].filter(Boolean).join('\n\n');
  }
}
