import { ForbiddenException, Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { Authenticator, bearerOf } from '../auth/authenticator.js';
import { Config } from '../platform/config/config.js';
import { hasRole } from '../platform/context/roles.js';
import { sameToken } from '../platform/secrets/tokens.js';

/** Lets in `METRICS_TOKEN`, which works without the database, and super admins. */
@Injectable()
export class MetricsGuard implements CanActivate {
  private readonly token: string | null;

  constructor(
    config: Config,
    private readonly authenticator: Authenticator,
  ) {
    this.token = config.get('METRICS_TOKEN');
  }

  async canActivate(host: ExecutionContext): Promise<boolean> {
    const request = host.switchToHttp().getRequest<Request>();
    if (this.token && sameToken(bearerOf(request) ?? '', this.token)) return true;
    if (hasRole(await this.authenticator.authenticate(request), 'super_admin')) return true;
    throw new ForbiddenException('this needs METRICS_TOKEN or the role super_admin');
  }
}
