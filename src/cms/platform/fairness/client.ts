import type { Request } from 'express';
import { contextOf } from '../context/caller-context.js';
import { clientAddress } from '../http/client-address.js';

/** Whose share a request uses: that of the tenant acted in or, with no sign-in, of its address. */
export function clientOf(request: Request): string {
  return contextOf(request)?.tenantId ?? clientAddress(request);
}
