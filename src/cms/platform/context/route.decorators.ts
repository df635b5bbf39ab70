import { applyDecorators, createParamDecorator, SetMetadata } from '@nestjs/common';
import type { ExecutionContext } from '@nestjs/common';
import { ApiExtension } from '@nestjs/swagger';
import type { Request } from 'express';
import { BodyPolicy } from '../http/route-marks.js';
import { anonymousOf, contextOf } from './caller-context.js';
import type { Action } from './rights.js';
import type { Role } from './roles.js';

export const ROUTE_ACCESS = 'onceward:access';
export const ROUTE_ACTIONS = 'onceward:actions';
export const ANONYMOUS_CREATE = 'onceward:anonymous-create';

/** Who may use a route. One that doesn't say is open to every signed-in caller. */
export type RouteAccess = Role | 'public' | 'optional' | 'anonymous_read';

type RouteDecorator = ClassDecorator & MethodDecorator;

/** One mark for the guard and for the API reference, so that they can't disagree. */
function withAccess(access: RouteAccess): RouteDecorator {
  return applyDecorators(SetMetadata(ROUTE_ACCESS, access), ApiExtension('x-access', access));
}

/** The route, or all of a controller's, needs no sign-in, and so takes small bodies only. */
export function Public(): RouteDecorator {
  return applyDecorators(withAccess('public'), BodyPolicy('small'));
}

/** The route needs no sign-in, but a caller who has signed in is known to it. */
export function OptionalSignIn(): RouteDecorator {
  return withAccess('optional');
}

/** On the Content API, a request without credentials reaches the route as an anonymous caller. */
export function AnonymousRead(): RouteDecorator {
  return withAccess('anonymous_read');
}

/** On the Content API, a request without credentials gets through where a rule lets `anonymous` create. */
export function AnonymousCreate(): MethodDecorator {
  return applyDecorators(
    SetMetadata(ANONYMOUS_CREATE, true),
    ApiExtension('x-anonymous-create', true),
  );
}

/**
 * The route needs this role or one above it. A route's own mark wins over its controller's.
 * On the routes of entries and files, the access rules decide who is an `editor`.
 */
export function RequireRole(role: Role): RouteDecorator {
  return withAccess(role);
}

/**
 * The caller needs all of these, in place of the one that the route's method implies.
 * With none, the route must call `assertMay` itself.
 */
export function RequireActions(...actions: Action[]): RouteDecorator {
  return SetMetadata(ROUTE_ACTIONS, actions);
}

/** Injects the request's `CallerContext`. */
export const Context = createParamDecorator((_data: unknown, host: ExecutionContext) => {
  const request = host.switchToHttp().getRequest<Request>();
  return contextOf(request) ?? anonymousOf(request);
});
