/** The server answers for the first segment of each: see src/cms/console. */
export const PATHS = {
  setup: '/setup',
  signIn: '/sign-in',
  entries: '/content/entries',
  contentTypes: '/content/types',
  media: '/content/media',
  webhooks: '/delivery/webhooks',
  users: '/access/users',
  apiKeys: '/access/api-keys',
  tenants: '/access/tenants',
  idempotency: '/insight/observability/idempotency',
  operations: '/insight/observability/operations',
  cache: '/insight/observability/cache',
  captures: '/insight/observability/request-capture',
  auditLog: '/insight/observability/audit-log',
  settings: '/settings',
} as const;
