import { hash, timingSafeEqual } from 'node:crypto';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';

const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

/** In place of your sign-in: lets the bearer of `OPERATOR_TOKEN` use the admin routes. */
export class OperatorGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<Request & { user?: object }>();
    const token = process.env.OPERATOR_TOKEN;
    const given = request.headers.authorization ?? '';
    if (!token || !timingSafeEqual(digest(given), digest(`Bearer ${token}`))) return false;
    request.user = { id: 'operator', tenantId: 'default', role: 'admin' };
    return true;
  }
}
