import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { assertMayDo, type Action, contextOf } from '../platform/context/caller-context.js';
import { ROUTE_ACTIONS } from '../platform/context/route.decorators.js';

const BY_METHOD: Record<string, Action> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'update',
  DELETE: 'delete',
};

/** Holds an API key to its `actions`. A route that names none needs that of its method. */
@Injectable()
export class ActionGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(host: ExecutionContext): true {
    const request = host.switchToHttp().getRequest<Request>();
    const context = contextOf(request);
    if (!context?.actions) return true;

    const targets = [host.getHandler(), host.getClass()];
    const named = this.reflector.getAllAndOverride<Action[] | undefined>(ROUTE_ACTIONS, targets);
    for (const action of named ?? [BY_METHOD[request.method] ?? 'read']) {
      assertMayDo(context, action);
    }
    return true;
  }
}
