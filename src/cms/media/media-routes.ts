import { Param } from '@nestjs/common';
import type { Request } from 'express';
import { IdPipe } from '../platform/validation/id.pipe.js';

/** Both APIs serve the media routes, so that the console needs one origin only. */
export const MEDIA_ROUTES = ['api/v1/media', 'api/admin/media'];

export const FileId = (): ParameterDecorator => Param('id', new IdPipe('file'));

/** For middleware, which runs before a route is known. Express matches paths in any letter case. */
export function isUpload({ method, path }: Request): boolean {
  return method === 'POST' && /^\/api\/(v1|admin)\/media\/?$/i.test(path);
}
