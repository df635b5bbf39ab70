import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { TOKEN, USER_ID } from './protocol.js';

const USER = { id: USER_ID, tenantId: 'default', roles: ['admin'] };

/** The cheapest sign-in there is, so that it hides none of the cost that is being measured. */
export class SignInGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<Request & { user?: object }>();
    if (request.headers.authorization !== TOKEN) return false;
    request.user = USER;
    return true;
  }
}
