import { IdempotencyAdminController } from '../../idempotency/index.js';
import { KnownQuery } from '../platform/validation/known-input.js';

const PARAMETERS: Partial<Record<keyof IdempotencyAdminController, string[]>> = {
  list: ['limit', 'offset', 'key', 'user_id'],
  get: ['user_id'],
  deleteByQuery: ['key', 'user_id'],
  delete: ['user_id'],
  listWorkflows: ['limit', 'offset', 'state', 'user_id'],
  listMessages: ['limit', 'offset', 'state', 'topic'],
  retryTopic: ['state', 'topic'],
  deleteTopic: ['state', 'topic'],
};

/** The module's admin routes parse their own query, and can't carry the CMS's decorators. */
export function declareAdminInput(): void {
  const routes = IdempotencyAdminController.prototype;
  for (const [handler, names] of Object.entries(PARAMETERS)) {
    KnownQuery(...names)(routes, handler, Object.getOwnPropertyDescriptor(routes, handler) ?? {});
  }
}
