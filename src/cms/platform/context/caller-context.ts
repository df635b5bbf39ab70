import { UnauthorizedException, ForbiddenException } from '@nestjs/common';
import type { Request } from 'express';
import type { Role } from './roles.js';

/** Who is asking, and in which tenant. It is the first argument of every service method. */
export interface CallerContext {
  /** An anonymous caller has no id, name or role, and reads only types with `public_read`. */
  readonly kind: 'user' | 'api_key' | 'anonymous';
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
  readonly roles: readonly Role[];
  /** The content types that an API key is limited to. Empty means all. */
  readonly schemas: readonly string[];
  /** What an API key is limited to. Absent means all that the roles allow. */
  readonly actions?: readonly Action[];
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

/** The caller of a read with no sign-in. To `contextOf`, such a request has none. */
export function anonymousOf(request: Request): CallerContext | undefined {
  return (request as AnonymousRequest).anonymous;
}

export function attachAnonymous(request: Request, tenantId: string): void {
  (request as AnonymousRequest).anonymous = {
    kind: 'anonymous',
    userId: '',
    name: '',
    tenantId,
    homeTenantId: tenantId,
    roles: [],
    schemas: [],
  };
}

/** The same 401 whether a tenant or type is missing or closed, so it doesn't reveal what exists. */
export function signInNeeded(): UnauthorizedException {
  return new UnauthorizedException('sign in, and send Authorization: Bearer <token>');
}

/** The caller in their own tenant, where changes to the whole install are recorded. */
export function atHome(context: CallerContext): CallerContext {
  return { ...context, tenantId: context.homeTenantId };
}

export function mayUseSchema({ schemas }: Pick<CallerContext, 'schemas'>, name: string): boolean {
  return schemas.length === 0 || schemas.includes(name);
}

/** What an API key can be limited to. `history` is an entry's revisions. */
export const ACTIONS = ['read', 'create', 'update', 'delete', 'history'] as const;

export type Action = (typeof ACTIONS)[number];

export function assertMayDo(
  { actions }: { readonly actions?: readonly Action[] },
  action: Action,
): void {
  if (actions && !actions.includes(action)) {
    throw new ForbiddenException(`this needs the action ${action}, which this API key lacks`);
  }
}
