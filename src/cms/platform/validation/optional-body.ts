import { UseGuards, type CanActivate } from '@nestjs/common';
import type { Request } from 'express';
import { hasBody } from '../http/request.js';

const emptyByDefault: CanActivate = {
  canActivate(host) {
    const request = host.switchToHttp().getRequest<Request>();
    if (!hasBody(request)) request.body = {};
    return true;
  },
};

/** For a DTO whose members are all optional: no body at all counts as `{}`. */
export const OptionalBody = (): MethodDecorator => UseGuards(emptyByDefault);
