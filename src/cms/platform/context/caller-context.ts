import { UnauthorizedException } from '@nestjs/common';
import type { Request } from 'express';
import { ANONYMOUS, type Grantee, type Rules } from './rights.js';

/** Who is asking, and in which tenant. It is the first argument of every service method. */
export interface CallerContext extends Grantee {
  /** An anonymous caller reads only types with `public_read`. The system is the server's own code. */
  readonly kind: 'user' | 'api_key' | 'anonymous' | 'system';
  /** The id of the user or of the API key. */
  readonly userId: string;
  /** The user's email or the API key's name. */
  readonly name: string;
  /** The sign-in that a user's token comes from. */
  readonly sessionId?: string;
  /** The tenant acted in: every query is confined to it. */
  readonly tenantId: string;
  /** The tenant that the caller belongs to. Only a super admin can act in another. */
  readonly homeTenantId: string;
}

/** What is kept of a caller for work that goes on later. `Authenticator.resume` takes it. */
export type StoredCaller = Pick<CallerContext, 'userId' | 'tenantId'>;

/** The system's `userId`. */
export const SYSTEM = 'system';

/** The server's own code acting in a tenant. No rule limits it. */
export function systemIn(tenantId: string): CallerContext {
  const tenant = { tenantId, homeTenantId: tenantId };
  return {
    kind: 'system',
    userId: SYSTEM,
    name: 'System',
    ...tenant,
    roles: ['admin'],
    schemas: [],
  };
}

/** Only a caller who writes needs `rules`. */
export function anonymousIn(tenantId: string, rules?: Rules): CallerContext {
  const tenant = { tenantId, homeTenantId: tenantId };
  return {
    kind: 'anonymous',
    userId: ANONYMOUS,
    name: 'Anonymous',
    ...tenant,
    roles: [ANONYMOUS],
    rules,
    schemas: [],
  };
}

type SignedInRequest = Request & { user?: CallerContext };

/** The caller that the sign-in guard found; none on a public route. */
export function contextOf(request: Request): CallerContext | undefined {
  return (request as SignedInRequest).user;
}

export function attachContext(request: Request, context: CallerContext): void {
  (request as SignedInRequest).user = context;
}

type AnonymousRequest = Request & { anonymous?: CallerContext };

/** The caller of a request with no sign-in. To `contextOf`, such a request has none. */
export function anonymousOf(request: Request): CallerContext | undefined {
  return (request as AnonymousRequest).anonymous;
}

export function attachAnonymous(request: Request, context: CallerContext): void {
  (request as AnonymousRequest).anonymous = context;
}

/** The same 401 whether a tenant or type is missing or closed, so it doesn't reveal what exists. */
export function signInNeeded(): UnauthorizedException {
  return new UnauthorizedException('sign in, and send Authorization: Bearer <token>');
}

/** The caller in their own tenant, where changes to the whole install are recorded. */
export function atHome(context: CallerContext): CallerContext {
  return { ...context, tenantId: context.homeTenantId };
}
