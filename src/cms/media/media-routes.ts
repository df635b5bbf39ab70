import { ForbiddenException, NotFoundException, Param } from '@nestjs/common';
import type { Request } from 'express';
import type { CallerContext } from '../platform/context/caller-context.js';
import {
  forbidden,
  MEDIA_SCHEMA,
  rightsOn,
  type Action,
  type Owned,
} from '../platform/context/rights.js';
import { IdPipe } from '../platform/validation/id.pipe.js';

/** Both APIs serve the media routes, so that the console needs one origin only. */
export const MEDIA_ROUTES = ['api/v1/media', 'api/admin/media'];

export const FileId = (): ParameterDecorator => Param('id', new IdPipe('file'));

/** For middleware, which runs before a route is known. Express matches paths in any letter case. */
export function isUpload({ method, path }: Request): boolean {
  return method === 'POST' && /^\/api\/(v1|admin)\/media\/?$/i.test(path);
}

/** Whether the caller may read a file that is not public. */
export function mayReadFile(context: CallerContext, file: Owned): boolean {
  return rightsOn(context, MEDIA_SCHEMA, file).actions.has('read');
}

/** The 403 or, for a file that the caller may not read either, the 404. */
export function assertMayOnFile(context: CallerContext, file: Owned, action: Action): void {
  const isAllowed = rightsOn(context, MEDIA_SCHEMA, file).actions.has(action);
  // An update answers with the record.
  if (!mayReadFile(context, file) && (!isAllowed || action === 'update')) throw fileNotFound();
  if (!isAllowed) throw forbidden(context, MEDIA_SCHEMA, action);
}

/** For making a file public, and for changing or deleting one that is. */
export function assertMayPublishFile(context: CallerContext, file: Owned): void {
  if (rightsOn(context, MEDIA_SCHEMA, file).actions.has('publish')) return;
  throw new ForbiddenException(`a public file needs the action publish on ${MEDIA_SCHEMA}`);
}

export const fileNotFound = (): Error => new NotFoundException('file not found');
