import { ForbiddenException, HttpException, Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { anonymousIn, attachAnonymous, attachContext } from '../platform/context/caller-context.js';
import { hasRole } from '../platform/context/roles.js';
import {
  ANONYMOUS_CREATE,
  ROUTE_ACCESS,
  type RouteAccess,
} from '../platform/context/route.decorators.js';
import { apiOf } from '../platform/server/listeners.js';
import { AnonymousWrites } from './anonymous-writes.js';
import { Authenticator } from './authenticator.js';

/** Guards every route: one that says nothing needs a signed-in caller. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
    private readonly anonymousWrites: AnonymousWrites,
  ) {}

  async canActivate(host: ExecutionContext): Promise<boolean> {
    const targets = [host.getHandler(), host.getClass()];
    const access = this.reflector.getAllAndOverride<RouteAccess | undefined>(ROUTE_ACCESS, targets);
    if (access === 'public') return true;

    const request = host.switchToHttp().getRequest<Request>();
    if (access === 'anonymous_read' && isAnonymous(request)) {
      attachAnonymous(request, anonymousIn(await this.authenticator.tenantOfAnonymous(request)));
      return true;
    }
    if (isAnonymous(request) && this.reflector.get(ANONYMOUS_CREATE, host.getHandler())) {
      attachAnonymous(request, await this.anonymousWrites.admit(request));
      return true;
    }
    const context = await this.authenticator.authenticate(request).catch((error: unknown) => {
      if (access === 'optional' && error instanceof HttpException) return undefined;
      throw error;
    });
    if (!context) return true;

    // Who is an editor depends on the rules for the route's type, which `ActionGuard` checks.
    if ((access === 'admin' || access === 'super_admin') && !hasRole(context, access)) {
      throw new ForbiddenException(`this needs the role ${access}`);
    }
    attachContext(request, context);
    return true;
  }
}

/** Credentials that are sent must be good: a lapsed token must not quietly get the public view. */
function isAnonymous(request: Request): boolean {
  const { authorization, 'x-api-key': apiKey } = request.headers;
  return !authorization && !apiKey && apiOf(request) === 'content';
}
