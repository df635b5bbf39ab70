import type { Request } from 'express';
import { LRUCache } from 'lru-cache';
import { clientAddress } from '../platform/http/client-address.js';

/**
 * Tells whose share a request uses before it is authenticated, which an overloaded process can't
 * afford to do first. It goes by what the same credentials last turned out to be, and grants nothing.
 */
export class KnownCredentials {
  private readonly tenants = new LRUCache<string, string>({
    maxSize: 4 * 2 ** 20,
    sizeCalculation: (tenantId, credentials) => tenantId.length + credentials.length,
    ttl: 10 * 60_000,
  });

  /** New credentials are kept apart from their address's anonymous requests, which may be stuck. */
  presumedClient(request: Request): string {
    const credentials = credentialsOf(request);
    if (!credentials) return clientAddress(request);
    return this.tenants.get(credentials) ?? `${clientAddress(request)} unverified`;
  }

  knows(request: Request): boolean {
    return this.tenants.has(credentialsOf(request) ?? '');
  }

  remember(request: Request, tenantId: string): void {
    const credentials = credentialsOf(request);
    if (credentials) this.tenants.set(credentials, tenantId);
  }
}

function credentialsOf(request: Request): string | undefined {
  const { authorization = '', 'x-api-key': key = '', 'x-tenant-id': tenant = '' } = request.headers;
  return authorization || key ? [authorization, key, tenant].join('\n') : undefined;
}
