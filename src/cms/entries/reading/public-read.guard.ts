import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { anonymousOf } from '../../platform/context/caller-context.js';

/** Gives the 401 for a type that isn't public, before anything else about the request is judged. */
@Injectable()
export class PublicReadGuard implements CanActivate {
  constructor(private readonly catalog: Catalog) {}

  canActivate(host: ExecutionContext): true | Promise<true> {
    const request = host.switchToHttp().getRequest<Request>();
    const anonymous = anonymousOf(request);
    return (
      !anonymous || this.catalog.getPublic(anonymous, String(request.params.type)).then(() => true)
    );
  }
}
