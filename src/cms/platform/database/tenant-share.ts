import type { RequestHandler } from 'express';
import { contextOf } from '../context/caller-context.js';
import type { Database } from './database.js';

/** Counts a request's queries as its tenant's, from the moment that the caller is known. */
export function tenantShare(database: Database): RequestHandler {
  return (request, _response, next) =>
    database.forTenant(() => contextOf(request)?.tenantId ?? 'anonymous', next);
}
