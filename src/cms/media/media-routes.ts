import { ForbiddenException, Param, type CanActivate } from '@nestjs/common';
import type { Request } from 'express';
import { contextOf, mayUseSchema, type CallerContext } from '../platform/context/caller-context.js';
import { IdPipe } from '../platform/validation/id.pipe.js';

/** Both APIs serve the media routes, so that the console needs one origin only. */
export const MEDIA_ROUTES = ['api/v1/media', 'api/admin/media'];

export const FileId = (): ParameterDecorator => Param('id', new IdPipe('file'));

/** For middleware, which runs before a route is known. Express matches paths in any letter case. */
export function isUpload({ method, path }: Request): boolean {
  return method === 'POST' && /^\/api\/(v1|admin)\/media\/?$/i.test(path);
}

/** The name in an API key's `schemas` that stands for the tenant's files. */
const MEDIA_SCHEMA = '_media';

/** Whether the caller may reach the tenant's files, private ones included. */
export function mayUseMedia(context: CallerContext): boolean {
  return ['user', 'api_key'].includes(context.kind) && mayUseSchema(context, MEDIA_SCHEMA);
}

export function assertMayUseMedia(context: CallerContext | undefined): void {
  if (context && mayUseMedia(context)) return;
  throw new ForbiddenException(`this API key needs ${MEDIA_SCHEMA} among its schemas to use files`);
}

/** As a guard, it refuses before any of an upload is read. */
export const mediaAccess: CanActivate = {
  canActivate(host) {
    assertMayUseMedia(contextOf(host.switchToHttp().getRequest<Request>()));
    return true;
  },
};
