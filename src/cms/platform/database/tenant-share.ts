import type { Request, RequestHandler } from 'express';
import { anonymousOf, contextOf } from '../context/caller-context.js';
import type { Database } from './database.js';

/** Counts a request's queries as its tenant's, from the moment that the caller is known. */
export function tenantShare(database: Database): RequestHandler {
  return (request, _response, next) => database.forTenant(() => shareOf(request), next);
}

/** A tenant's public has a share of its own, so that it can't crowd out the tenant's editors. */
function shareOf(request: Request): string {
  const reader = anonymousOf(request);
  return contextOf(request)?.tenantId ?? (reader ? `${reader.tenantId}/public` : 'anonymous');
}
