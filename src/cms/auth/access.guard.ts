import { ForbiddenException, HttpException, Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { attachContext } from '../platform/context/caller-context.js';
import { hasRole } from '../platform/context/roles.js';
import { ROUTE_ACCESS, type RouteAccess } from '../platform/context/route.decorators.js';
import { Authenticator } from './authenticator.js';

/** Guards every route: one that says nothing needs a signed-in caller. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
  ) {}

  async canActivate(host: ExecutionContext): Promise<boolean> {
    const targets = [host.getHandler(), host.getClass()];
    const access = this.reflector.getAllAndOverride<RouteAccess | undefined>(ROUTE_ACCESS, targets);
    if (access === 'public') return true;

    const request = host.switchToHttp().getRequest<Request>();
    const context = await this.authenticator.authenticate(request).catch((error: unknown) => {
      if (access === 'optional' && error instanceof HttpException) return undefined;
      throw error;
    });
    if (!context) return true;

    if (access && access !== 'optional' && !hasRole(context, access)) {
      throw new ForbiddenException(`this needs the role ${access}`);
    }
    attachContext(request, context);
    return true;
  }
}
