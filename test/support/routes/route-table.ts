import { ok } from '../api-client.js';
import { ok } from '../api-client.js';
import { PASSWORD, SETUP_TOKEN } from '../cms-process.js';
import { multipart, type Part } from '../multipart.js';
import type { Route } from './route.js';
import { deadMessage, failedWork } from './stranded.js';
import type { Tenant } from './tenant.js';

// Every route of the server. The access test fails while one is missing here, and both it and the
// bad-input test try each row.

function route(
  name: string,
  access: Route['access'],
  status: number,
  call?: Route['call'],
  outsider?: number,
): Route {
  return { name, access, status, call, outsider };
}

/** A route that names something of one tenant, which no other can find. */
const owned = (name: string, access: Route['access'], status: number, call: Route['call']) =>
  route(name, access, status, call, 404);

const PAGE = { limit: '10', offset: '0' };
const paged = () => ({ query: PAGE });
const signIn = (t: Tenant) => ({ body: t.credentials });
const session = async (t: Tenant) => ({
  body: { refresh_token: (await t.add('auth/login', t.credentials)).refresh_token },
});

const newUser = (t: Tenant) => ({
  email: `${t.newName()}@example.com`,
  password: PASSWORD,
  roles: ['viewer'],
});
const newInvitation = (t: Tenant) => ({ email: `${t.newName()}@example.com`, roles: ['viewer'] });
const newAccessRule = (t: Tenant) => ({
  role: t.newName(),
  schema_name: 'post',
  actions: ['read', 'update'],
  own: true,
  field_mask: ['email'],
});
const newTenant = (t: Tenant) => ({ slug: t.newName(), name: 'Another' });
const newApiKey = (t: Tenant) => ({
  name: t.newName(),
  roles: ['viewer'],
  schemas: ['post'],
  expires_at: '2999-01-01T00:00:00Z',
});

const posting = (make: (t: Tenant) => object) => (t: Tenant) => ({ body: make(t) });

/** A call to something that is first made by posting to `path`. */
const toNew = (path: string, make: (t: Tenant) => object, body?: object) => async (t: Tenant) => {
  const { id, name } = await t.add(path, make(t));
  return { params: ['schemas', 'components'].includes(path) ? { name } : { id }, body };
};

const PROCESS: Route[] = [
  route('GET /healthz', 'public', 200),
  route('GET /startup', 'public', 200),
  route('GET /readyz', 'public', 200),
  ...['/api/admin', '/api/v1'].flatMap((api) => [
    route(`OPTIONS ${api}/{*path}`, 'public', 204, () => ({ params: { path: 'nothing' } })),
    route(`ALL ${api}/{*path}`, 'public', 404, () => ({ params: { path: 'nothing' } })),
  ]),
];

const SIGN_IN: Route[] = [
  route('GET /api/admin/setup', 'public', 200),
  route('POST /api/admin/setup', 'public', 409, (t) => ({
    body: { ...t.credentials, setup_token: SETUP_TOKEN },
  })),
  route('POST /api/admin/auth/login', 'public', 200, signIn),
  route('POST /api/admin/auth/refresh', 'public', 200, session),
  route('POST /api/admin/auth/logout', 'public', 204, async (t) => {
    const { token } = await t.add('auth/login', t.credentials);
    return { headers: { authorization: `Bearer ${token}` } };
  }),
  route('GET /api/admin/auth/me', 'viewer', 200),
  // The right password would end the sessions that the other rows use.
  route('PUT /api/admin/auth/password', 'viewer', 403, () => ({
    body: { current_password: 'not-the-password', password: PASSWORD },
  })),
  route('GET /api/admin/auth/rights', 'viewer', 200),
  route('POST /api/admin/auth/forgot-password', 'public', 202, (t) => ({
    body: { email: `${t.newName()}@example.com` },
  })),
  route('POST /api/admin/auth/reset-password', 'public', 200, async (t) => {
    const { link } = await t.add('users/invite', newInvitation(t));
    return { body: { token: link.split('=')[1], password: PASSWORD } };
  }),
  route('POST /api/v1/auth/token', 'public', 200, signIn),
];

const ACCESS: Route[] = [
  route('GET /api/admin/users', 'admin', 200),
  route('POST /api/admin/users', 'admin', 201, posting(newUser)),
  owned(
    'PUT /api/admin/users/:id/roles',
    'admin',
    200,
    toNew('users', newUser, { roles: ['editor'] }),
  ),
  owned(
    'PUT /api/admin/users/:id/password',
    'admin',
    204,
    toNew('users', newUser, { password: PASSWORD }),
  ),
  owned('DELETE /api/admin/users/:id', 'admin', 204, toNew('users', newUser)),
  owned('POST /api/admin/users/:id/reset-link', 'admin', 201, async (t) => ({
    params: { id: (await t.once('forgetful', () => t.add('users', newUser(t)))).id },
  })),
  route('GET /api/admin/users/invitations', 'admin', 200),
  route('POST /api/admin/users/invite', 'admin', 201, posting(newInvitation)),
  owned(
    'DELETE /api/admin/users/invitations/:id',
    'admin',
    204,
    toNew('users/invite', newInvitation),
  ),
  route('GET /api/admin/permissions', 'admin', 200),
  route('POST /api/admin/permissions', 'admin', 200, posting(newAccessRule)),
  owned('DELETE /api/admin/permissions/:id', 'admin', 204, toNew('permissions', newAccessRule)),
  route('GET /api/admin/tenants', 'super_admin', 200, paged),
  route('POST /api/admin/tenants', 'super_admin', 201, posting(newTenant)),
  route('GET /api/admin/tenants/:id', 'super_admin', 200, (t) => ({ params: { id: t.id } })),
  route(
    'PUT /api/admin/tenants/:id',
    'super_admin',
    200,
    toNew('tenants', newTenant, { name: 'New', enabled: false }),
  ),
  route('DELETE /api/admin/tenants/:id', 'super_admin', 204, toNew('tenants', newTenant)),
  route('GET /api/admin/api-keys', 'admin', 200, paged),
  route('POST /api/admin/api-keys', 'admin', 201, posting(newApiKey)),
  owned('POST /api/admin/api-keys/:id/revoke', 'admin', 204, toNew('api-keys', newApiKey)),
  owned('DELETE /api/admin/api-keys/:id', 'admin', 204, toNew('api-keys', newApiKey)),
];

const keyInPath = async (t: Tenant) => ({ params: { key: await t.usedKey() } });

const OPS = '/api/admin/idempotency/ops';
const workInPath = async (t: Tenant) => ({
  params: { id: await failedWork(t.database, t.id, t.newName()) },
});
const messageInPath = async (t: Tenant) => ({
  params: { id: await deadMessage(t.database, t.id, t.slug) },
});
const deadTopic = async (t: Tenant) => {
  const topic = t.newName();
  await deadMessage(t.database, t.id, topic);
  return { query: { topic, state: 'dead' } };
};

const OPERATIONS: Route[] = [
  route('GET /api/admin/config', 'super_admin', 200),
  route('PUT /api/admin/config', 'super_admin', 200, () => ({
    body: { values: { IDEMPOTENCY_DATA_TTL: '12h' } },
  })),
  route('GET /api/admin/audit-log', 'admin', 200, (t) => ({
    query: {
      ...PAGE,
      action: 'schema',
      user_id: t.rootId,
      resource_id: 'post',
      from: '2020-01-31',
      to: '2999-01-31T09:30:00Z',
    },
  })),
  route('GET /api/admin/audit-log/actors', 'admin', 200),
  route('GET /api/admin/idempotency', 'admin', 200, async (t) => ({
    query: { ...PAGE, key: await t.usedKey(), user_id: t.rootId },
  })),
  route('GET /api/admin/idempotency/stats', 'admin', 200),
  owned('GET /api/admin/idempotency/:key', 'admin', 200, keyInPath),
  route('DELETE /api/admin/idempotency/:key', 'admin', 204, keyInPath),
  route('DELETE /api/admin/idempotency', 'admin', 204, async (t) => ({
    query: { key: await t.usedKey() },
  })),
  route(`GET ${OPS}/workflows`, 'admin', 200, async (t) => {
    await workInPath(t);
    return { query: { ...PAGE, state: 'failed' } };
  }),
  owned(`POST ${OPS}/workflows/:id/resume`, 'admin', 202, workInPath),
  owned(`POST ${OPS}/workflows/:id/cancel`, 'admin', 202, workInPath),
  route(`GET ${OPS}/messages`, 'admin', 200, deadTopic),
  route(`POST ${OPS}/messages/retry`, 'admin', 202, deadTopic),
  route(`DELETE ${OPS}/messages`, 'admin', 200, deadTopic),
  owned(`POST ${OPS}/messages/:id/retry`, 'admin', 202, messageInPath),
  owned(`DELETE ${OPS}/messages/:id`, 'admin', 204, messageInPath),
  route(`GET ${OPS}/metrics`, 'admin', 200),
  route('GET /api/admin/idempotency-activity', 'admin', 200),
  route('GET /api/admin/idempotency-coverage', 'admin', 200),
  route('GET /metrics', 'super_admin', 200),
  route('GET /api/admin/openapi.json', 'public', 200),
  route('GET /api/v1/openapi.json', 'viewer', 200, () => ({ query: { types: 'true' } })),
  route('GET /api/admin/docs', 'public', 200),
  route('GET /api/admin/docs/:file', 'public', 200, () => ({ params: { file: 'start.js' } })),
];

/** It hears nothing, so no delivery changes the database behind a test's back. */
const newWebhook = (t: Tenant) => ({
  name: t.newName(),
  url: 'https://subscriber.test/hook',
  events: ['after_create'],
  schemas: ['unused'],
  enabled: false,
});
const onWebhook = (more?: object) => async (t: Tenant) => {
  const { id } = await t.once('webhook', () => t.add('webhooks', newWebhook(t)));
  return { params: { id, did: id }, ...more };
};

const WEBHOOKS: Route[] = [
  route('GET /api/admin/webhooks', 'admin', 200),
  route('POST /api/admin/webhooks', 'admin', 201, posting(newWebhook)),
  owned('GET /api/admin/webhooks/:id', 'admin', 200, onWebhook()),
  owned('PUT /api/admin/webhooks/:id', 'admin', 200, (t) => onWebhook({ body: newWebhook(t) })(t)),
  owned('DELETE /api/admin/webhooks/:id', 'admin', 204, toNew('webhooks', newWebhook)),
  owned('POST /api/admin/webhooks/:id/test', 'admin', 200, onWebhook()),
  owned('POST /api/admin/webhooks/:id/rotate-secret', 'admin', 200, onWebhook()),
  owned(
    'GET /api/admin/webhooks/:id/deliveries',
    'admin',
    200,
    onWebhook({ query: { ...PAGE, state: 'dead' } }),
  ),
  owned('POST /api/admin/webhooks/:id/deliveries/discard-dead', 'admin', 200, onWebhook()),
  // Refused since the webhook is disabled. test/webhooks has retries that are sent.
  owned('POST /api/admin/webhooks/:id/deliveries/retry-dead', 'admin', 409, async (t) => {
    const { id } = await t.once('disabled webhook', () => t.add('webhooks', newWebhook(t)));
    return { params: { id } };
  }),
  owned('POST /api/admin/webhooks/:id/deliveries/:did/retry', 'admin', 409, async (t) => {
    const { id } = await t.once('disabled webhook', () => t.add('webhooks', newWebhook(t)));
    return { params: { id, did: id } };
  }),
];

const newRule = (t: Tenant) => ({
  route_pattern: `/${t.newName()}/*`,
  method: 'POST',
  sample_rate: 0.5,
  retention_seconds: 60,
});
const onCapture = (body?: object) => async (t: Tenant) => {
  const id = await t.once('capture', () => t.capture());
  return { params: { id, other: id }, body };
};

const CAPTURES: Route[] = [
  route('GET /api/admin/request-captures/rules', 'admin', 200),
  route('POST /api/admin/request-captures/rules', 'admin', 201, posting(newRule)),
  owned(
    'DELETE /api/admin/request-captures/rules/:id',
    'admin',
    204,
    toNew('request-captures/rules', newRule),
  ),
  route('GET /api/admin/request-captures', 'admin', 200, () => ({
    query: { ...PAGE, method: 'GET', status: '404', path: 'content', idempotency_key: 'a' },
  })),
  owned('GET /api/admin/request-captures/:id', 'admin', 200, onCapture()),
  owned('DELETE /api/admin/request-captures/:id', 'admin', 204, async (t) => ({
    params: { id: await t.capture() },
  })),
  owned(
    'POST /api/admin/request-captures/:id/replay',
    'admin',
    200,
    onCapture({ dry_run: true, confirm_mutating: false }),
  ),
  owned('GET /api/admin/request-captures/:id/diff/:other', 'admin', 200, onCapture()),
];

const definition = (t: Tenant) => t.definition();

const CACHE: Route[] = [
  route('GET /api/admin/cache/stats', 'admin', 200),
  route('POST /api/admin/cache/flush', 'admin', 200),
  owned('POST /api/admin/cache/flush/:type', 'admin', 200, async (t) => ({
    params: { type: (await t.add('schemas', t.definition())).name },
  })),
];

const newComponent = (t: Tenant) => ({
  name: t.newName(),
  display_name: t.slug,
  fields: [{ name: 'text', field_type: 'rich_text', format: 'html', label: 'Text' }],
});
const toComponent = toNew('components', newComponent);

const schemaFiles = (t: Tenant) => ({ files: { 'components/part.json': newComponent(t) } });

const CONTENT_TYPES: Route[] = [
  route('GET /api/admin/localization/locales', 'viewer', 200),
  route('PUT /api/admin/localization/locales', 'admin', 200, () => ({
    query: { discard_translations: 'false' },
    body: { default_locale: 'en', enabled_locales: ['en', 'fr'], fallback_chain: ['fr'] },
  })),
  route('GET /api/admin/schema-files', 'admin', 200),
  route('POST /api/admin/schema-files/diff', 'admin', 200, posting(schemaFiles)),
  // Refused since it would remove the tenant's types. test/content has files that are applied.
  route('POST /api/admin/schema-files/apply', 'admin', 428, posting(schemaFiles)),
  route('GET /api/admin/components', 'viewer', 200),
  route('POST /api/admin/components', 'admin', 200, posting(newComponent)),
  owned('GET /api/admin/components/:name', 'viewer', 200, toComponent),
  owned('GET /api/admin/components/:name/stats', 'admin', 200, toComponent),
  owned('DELETE /api/admin/components/:name', 'admin', 204, toComponent),
  route('GET /api/admin/schemas', 'viewer', 200),
  route('POST /api/admin/schemas', 'admin', 200, posting(definition)),
  owned('GET /api/admin/schemas/:name', 'viewer', 200, toNew('schemas', definition)),
  owned('GET /api/admin/schemas/:name/stats', 'viewer', 200, toNew('schemas', definition)),
  owned('DELETE /api/admin/schemas/:name', 'admin', 204, toNew('schemas', definition)),
];

function entryRoutes(base: string): Route[] {
  const params = { type: 'post' };
  const populate = 'author,fans';
  const listing = (more: object) => async (t: Tenant) => {
    await t.post();
    const filters = {
      'filters[title]': t.slug,
      'filters[score]': '4',
      'filters[_status]': 'published',
    };
    return { params, query: { ...filters, 'filters[author]': t.people[0]!, ...more } };
  };
  const onPost =
    (query = {}) =>
    async (t: Tenant) => ({ params: await t.post(), query });
  const update = async (t: Tenant) => ({ params: await t.post(), body: { data: t.postData() } });
  const afterwards = (method: string, rest: string, body?: object) => async (t: Tenant) => {
    const post = await t.post();
    await ok(t.root.send(method, `/api/admin/entries/post/${post.id}${rest}`, body));
    return { params: post };
  };
  const drafted = afterwards('PUT', '/draft', { data: { score: 5 } });
  const scheduled = afterwards('PUT', '/publish', { publish_at: '2999-01-31T09:30:00Z' });
  const deleted = afterwards('DELETE', '');
  const restore = async (t: Tenant) => ({
    params: await t.post(),
    body: { fields: ['score'], as_draft: false },
  });
  const relink = async (t: Tenant) => {
    const post = await t.post();
    await ok(t.root.put(`/api/admin/entries/post/${post.id}`, { data: { fans: [] } }));
    return { params: post, body: { ids: t.people } };
  };
  const onSingle = async (t: Tenant) => {
    const { schema_name } = await t.once('single', async () => {
      const { name } = await t.add('schemas', { ...t.definition(), single: true });
      return t.add(`entries/${name}`, { data: t.postData() });
    });
    return { params: { type: schema_name } };
  };
  return [
    owned(`GET ${base}/single`, 'viewer', 200, onSingle),
    owned(`PUT ${base}/single`, 'editor', 200, async (t) => ({
      ...(await onSingle(t)),
      body: { data: t.postData() },
    })),
    // Another tenant has a type of this name too, but can't point to this one's people.
    route(`POST ${base}`, 'editor', 201, (t) => ({ params, body: { data: t.postData() } }), 422),
    route(
      `POST ${base}/bulk`,
      'editor',
      201,
      (t) => ({ params, body: { items: [{ title: 'First' }, t.postData()] } }),
      422,
    ),
    route(`GET ${base}`, 'viewer', 200, listing({ ...PAGE, populate })),
    route(`GET ${base}/cursor`, 'viewer', 200, listing({ cursor: '', limit: '1', populate })),
    route(`GET ${base}/count`, 'viewer', 200, listing({})),
    owned(`GET ${base}/:id`, 'viewer', 200, onPost({ populate })),
    owned(`PUT ${base}/:id`, 'editor', 200, update),
    owned(`PATCH ${base}/:id`, 'editor', 200, update),
    owned(`DELETE ${base}/:id`, 'editor', 204, onPost()),
    owned(`PUT ${base}/:id/publish`, 'editor', 204, onPost()),
    owned(`PUT ${base}/:id/unpublish`, 'editor', 204, onPost()),
    owned(`PUT ${base}/:id/draft`, 'editor', 200, update),
    owned(`GET ${base}/:id/draft`, 'editor', 200, drafted),
    owned(`DELETE ${base}/:id/draft`, 'editor', 204, drafted),
    owned(`DELETE ${base}/:id/schedule`, 'editor', 204, scheduled),
    owned(`POST ${base}/:id/preview`, 'editor', 200, drafted),
    owned(`GET ${base}/:id/private-files`, 'editor', 200, onPost()),
    owned(`GET ${base}/:id/dependents`, 'editor', 200, onPost()),
    owned(`PUT ${base}/:id/undelete`, 'editor', 200, deleted),
    owned(`DELETE ${base}/:id/erase`, 'admin', 204, deleted),
    route(`DELETE ${base}/bin`, 'admin', 204, deleted),
    owned(`GET ${base}/:id/revisions`, 'viewer', 200, onPost(PAGE)),
    owned(`GET ${base}/:id/revisions/:rid`, 'editor', 200, onPost()),
    owned(`PUT ${base}/:id/revisions/:rid/restore`, 'editor', 200, restore),
    owned(`GET ${base}/:id/relations/:field`, 'viewer', 200, onPost(PAGE)),
    owned(`PUT ${base}/:id/relations/:field`, 'editor', 204, relink),
  ];
}

async function batch(t: Tenant) {
  const [{ type, id }, other] = [await t.post(), await t.post()];
  const operations = [
    { op: 'increment', type, id, data: { score: -1 }, if_version: 2 },
    { op: 'update', type, id, data: { pinned: false } },
    { op: 'create', type, data: { title: t.slug } },
    { op: 'delete', type, id: other.id },
  ];
  return { body: { operations } };
}

const newFile = (t: Tenant): Part => ['file', { filename: 'a.txt', content: t.slug }];

const toNewFile = (body?: object) => async (t: Tenant) => {
  const form = multipart(newFile(t), ['public', 'true']);
  const [{ id }] = await ok(t.root.post('/api/admin/media', form.body, form));
  return { params: { id, filename: 'a.txt' }, body };
};

const mediaRoutes = (base: string): Route[] => [
  route(`POST ${base}`, 'editor', 201, (t) => ({ form: [newFile(t)] })),
  route(`GET ${base}`, 'viewer', 200, () => ({ query: { ...PAGE, q: 'a' } })),
  owned(`GET ${base}/:id`, 'viewer', 200, toNewFile()),
  owned(
    `PATCH ${base}/:id`,
    'editor',
    200,
    toNewFile({ filename: 'b', alt_text: 'B', public: false }),
  ),
  owned(`DELETE ${base}/:id`, 'editor', 204, toNewFile()),
  // Who may read a private file is tested with the library.
  route(`GET ${base}/:id/:filename`, 'public', 200, toNewFile()),
];

const spreadsheetRoutes = (api: string, base: string): Route[] => [
  route(`POST ${base}/import`, 'editor', 202, (t) => ({
    params: { type: 'post' },
    form: [
      ['file', { filename: 'posts.csv', content: `title,score,email\nImported,2,a@example.com` }],
    ],
    settled: () => t.importsEnded(),
  })),
  route(`GET ${base}/export`, 'viewer', 200, () => ({
    params: { type: 'post' },
    query: { format: 'csv' },
  })),
  // Who may read an import's report is tested with the imports.
  route(`GET ${api}/imports/:id`, 'viewer', 404, (t) => ({ params: { id: t.id } })),
];

export const ROUTES: Route[] = [
  ...PROCESS,
  ...SIGN_IN,
  ...ACCESS,
  ...OPERATIONS,
  ...WEBHOOKS,
  ...CACHE,
  ...CAPTURES,
  ...CONTENT_TYPES,
  ...mediaRoutes('/api/v1/media'),
  ...mediaRoutes('/api/admin/media'),
  ...entryRoutes('/api/v1/content/:type'),
  ...entryRoutes('/api/admin/entries/:type'),
  ...spreadsheetRoutes('/api/v1', '/api/v1/content/:type'),
  ...spreadsheetRoutes('/api/admin', '/api/admin/entries/:type'),
  owned('POST /api/v1/batch', 'editor', 200, batch),
  owned('POST /api/admin/batch', 'editor', 200, batch),
];

/** The console's files. They are the same for everyone and read no data, so they aren't tried here. */
export const STATIC_FILES = [
  'GET /',
  'GET /assets/:file',
  ...['setup', 'sign-in', 'content', 'delivery', 'access', 'insight', 'settings'].map(
    (page) => `GET /${page}{/*rest}`,
  ),
];
