import { isContentApi, isDownload, type Parameter, type Route } from './operations.js';

const TENANT = {
  in: 'header',
  name: 'X-Tenant-ID',
  description: 'For a super admin: the slug or id of the tenant to act in.',
  schema: { type: 'string' },
} satisfies Parameter;

const WITHOUT_SIGN_IN = 'With no sign-in: the slug or id of the tenant, `default` if unsaid.';

const X_CACHE = {
  description: 'With no sign-in and the cache on, whether the answer came from it.',
  schema: { type: 'string', enum: ['HIT', 'MISS'] },
};

const PUBLIC_TENANT: Parameter[] = [
  { ...TENANT, description: `${TENANT.description} ${WITHOUT_SIGN_IN}` },
  { in: 'query', name: 'tenant', description: WITHOUT_SIGN_IN, schema: { type: 'string' } },
];

/** Says who may call a route, from the same mark that the guard goes by. */
export function describeAccess(route: Route): void {
  const { path, operation } = route;
  const access = operation['x-access'];
  if (access === 'public' || (access === 'optional' && !isDownload(route))) {
    operation.security ??= [];
    return;
  }
  operation.security = isContentApi(path) ? [{ bearer: [] }, { api_key: [] }] : [{ bearer: [] }];
  if (access === 'anonymous_read' && isContentApi(path)) {
    operation.security.push({});
    operation.parameters = [...(operation.parameters ?? []), ...PUBLIC_TENANT];
    const answer = operation.responses['200'];
    if (answer && !('$ref' in answer)) answer.headers = { ...answer.headers, 'X-Cache': X_CACHE };
    const open = 'Needs no sign-in if the type has `public_read`.';
    operation.description = [operation.description, open].filter(Boolean).join('\n\n');
    return;
  }
  const takesGuests = operation['x-anonymous-create'] && isContentApi(path);
  operation.parameters = [
    ...(operation.parameters ?? []),
    ...(takesGuests ? PUBLIC_TENANT : [TENANT]),
  ];
  if (takesGuests) {
    operation.security.push({});
    const open =
      'Needs no sign-in if a rule gives `anonymous` the action `create`, and then answers with only the `id`.';
    operation.description = [operation.description, open].filter(Boolean).join('\n\n');
  }
  if (access === 'optional') {
    operation.security.push({});
  } else if (access && access !== 'anonymous_read') {
    const needs = `Needs the role \`${access}\`${access === 'super_admin' ? '' : ' or a higher one'}.${access === 'editor' ? ' Access rules can allow or forbid it.' : ''}`;
    operation.description = [operation.description, needs].filter(Boolean).join('\n\n');
  }
}
