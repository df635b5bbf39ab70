import { createParamDecorator, SetMetadata } from '@nestjs/common';
import type { CustomDecorator, ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { contextOf } from './caller-context.js';
import type { Role } from './roles.js';

export const ROUTE_ACCESS = 'onceward:access';

/** Who may use a route. One that doesn't say is open to every signed-in caller. */
export type RouteAccess = Role | 'public' | 'optional';

/** The route, or all of a controller's, needs no sign-in. */
export function Public(): CustomDecorator {
  return SetMetadata(ROUTE_ACCESS, 'public' satisfies RouteAccess);
}

/** The route needs no sign-in, but a caller who has signed in is known to it. */
export function OptionalSignIn(): CustomDecorator {
  return SetMetadata(ROUTE_ACCESS, 'optional' satisfies RouteAccess);
}

/** The route needs this role or one above it. A route's own mark wins over its controller's. */
export function RequireRole(role: Role): CustomDecorator {
  return SetMetadata(ROUTE_ACCESS, role);
}

/** Injects the request's `CallerContext`. */
export const Context = createParamDecorator((_data: unknown, host: ExecutionContext) =>
  contextOf(host.switchToHttp().getRequest<Request>()),
);
