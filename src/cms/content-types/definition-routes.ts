import { createParamDecorator, type ExecutionContext, type Type } from '@nestjs/common';
import { ApiHeader, ApiOkResponse } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { versionTag } from '../platform/http/versions.js';

export const ApiTaggedDefinition = (type: Type): MethodDecorator =>
  ApiOkResponse({
    type,
    headers: { ETag: { description: 'Send it as `If-Match`.', schema: { type: 'string' } } },
  });

export function tagged<Dto extends { version: number }>(response: Response, dto: Dto): Dto {
  response.setHeader('ETag', versionTag(dto.version, JSON.stringify(dto)));
  return dto;
}

const ApiIfNoneMatch = ApiHeader({
  name: 'If-None-Match',
  description: '`*` only creates: if one of that name exists, 412.',
  required: false,
});

/** Injects whether a write may only create. */
export const IfNoneMatch = createParamDecorator(
  (_data: unknown, host: ExecutionContext): boolean => {
    const header = host.switchToHttp().getRequest<Request>().headers['if-none-match'];
    if (header === undefined || header === '*') return header === '*';
    const message = 'If-None-Match must be * on a write: to name a version, send If-Match';
    throw ValidationFailed.of('If-None-Match', 'invalid_value', message);
  },
  [
    (target, key = ''): void => {
      ApiIfNoneMatch(target, key, Object.getOwnPropertyDescriptor(target, key) ?? {});
    },
  ],
);
