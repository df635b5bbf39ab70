import { ForbiddenException, Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { contextOf } from '../platform/context/caller-context.js';
import { assertKeyAllows, assertMay, rightsOf, type Action } from '../platform/context/rights.js';
import { MEDIA_SCHEMA } from '../platform/context/rights.js';
import { hasRole } from '../platform/context/roles.js';
import { ROUTE_ACCESS, ROUTE_ACTIONS } from '../platform/context/route.decorators.js';
import { isRead } from '../platform/http/request.js';

const BY_METHOD: Record<string, Action> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'update',
  DELETE: 'delete',
};

const DATA_ROUTE = /^\/api\/(?:v1|admin)\/(?:(?:content|entries)\/:type|(media)|(batch))(?:\/|$)/;

/**
 * Holds a caller to the actions of their rules and their API key. A route that names no action
 * needs that of its method. It refuses before a body is read or a key is replayed; the services
 * then check what depends on the entry.
 */
@Injectable()
export class ActionGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(host: ExecutionContext): true {
    const request = host.switchToHttp().getRequest<Request>();
    const context = contextOf(request);
    if (!context) return true;
    const { rules, actions, schemas } = context;
    const hasEditorRole = hasRole(context, 'editor');
    if (hasEditorRole && !rules && !actions && schemas.length === 0) return true;

    const targets = [host.getHandler(), host.getClass()];
    const isForEditors = this.reflector.getAllAndOverride(ROUTE_ACCESS, targets) === 'editor';
    const [isOfData, isMedia, isBatch] = DATA_ROUTE.exec((request.route as Request).path) ?? [];
    // On entries and files, a rule can stand in for the role.
    if (isForEditors && !hasEditorRole && !(rules && isOfData)) {
      throw new ForbiddenException('this needs the role editor');
    }

    const named = this.reflector.getAllAndOverride<Action[] | undefined>(ROUTE_ACTIONS, targets);
    const needed = named ?? [BY_METHOD[request.method] ?? 'read'];
    for (const action of needed) assertKeyAllows(context, action);
    if (!isOfData || isBatch) return true;

    const schema = isMedia ? MEDIA_SCHEMA : String(request.params.type);
    for (const action of needed) assertMay(context, schema, action);
    if (isForEditors && isRead(request) && !rightsOf(context, schema, 'own').isEditor) {
      throw new ForbiddenException(`this needs the role editor, or a rule to change ${schema}`);
    }
    return true;
  }
}
