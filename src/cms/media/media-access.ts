import { mayUseSchema, type CallerContext } from '../platform/context/caller-context.js';

/** The name in an API key's `schemas` that stands for the tenant's files. */
export const MEDIA_SCHEMA = '_media';

/** Whether the caller may reach the tenant's files, private ones included. */
export function mayUseMedia(context: CallerContext): boolean {
  return ['user', 'api_key'].includes(context.kind) && mayUseSchema(context, MEDIA_SCHEMA);
}
