import {
  createParamDecorator,
  HttpException,
  HttpStatus,
  Inject,
  Injectable,
  type CanActivate,
  type ExecutionContext,
  type OnModuleInit,
  type Type,
} from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { isObservable, lastValueFrom } from 'rxjs';
import { causeOf } from '../core/events.js';
import type { Caller } from '../ports/model.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { Callers, type HostRequest } from '../transports/callers.js';
import { exchangeOf, type Exchange } from '../transports/http/exchange.js';

/** An admin's request, once the guard has let it in. */
export interface AdminCall {
  readonly caller: Caller;
  /** If so, `query.userId` is the caller's. */
  readonly ownKeysOnly: boolean;
  readonly query: AdminQuery;
  readonly exchange: Exchange;
}

const OWN_KEYS_ONLY =
  "an admin without a tenant reaches only their own keys: set request.user's tenantId, or give " +
  'IdempotencyModule the option caller or isAdmin';

const admitted = new WeakMap<HostRequest, Pick<AdminCall, 'caller' | 'ownKeysOnly'>>();

/** The call that {@link AdminGuard} let in. */
export const Call = createParamDecorator((_: unknown, context: ExecutionContext): AdminCall => {
  const exchange = exchangeOf(context);
  const admin = admitted.get(exchange.request);
  if (!admin) throw adminError(HttpStatus.UNAUTHORIZED, 'authentication required');
  const query = parseAdminQuery(exchange.target.query);
  if (!admin.ownKeysOnly) return { ...admin, exchange, query };
  const { userId } = admin.caller;
  if ((query.userId ?? userId) !== userId) throw adminError(HttpStatus.FORBIDDEN, OWN_KEYS_ONLY);
  return { ...admin, exchange, query: { ...query, userId } };
});

/** Runs the host's `adminGuards`, then lets in only admins. Where nobody signs in, nobody passes. */
@Injectable()
export class AdminGuard implements CanActivate, OnModuleInit {
  private hostGuards: CanActivate[] = [];

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly callers: Callers,
    private readonly moduleRef: ModuleRef,
  ) {}

  async onModuleInit(): Promise<void> {
    const guards = (this.options.adminGuards ?? []).map(async (guard) =>
      typeof guard === 'function' ? this.instanceOf(guard) : guard,
    );
    this.hostGuards = await Promise.all(guards);
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<HostRequest>();
    const passed = await this.passesHostGuards(context);
    const caller = this.callers.of(request);
    if (!caller) throw adminError(HttpStatus.UNAUTHORIZED, 'authentication required');
    if (!passed || !(await this.callers.isAdmin(request))) {
      throw adminError(HttpStatus.FORBIDDEN, 'admin role required');
    }
    // An assumed tenant may hold several organisations, each with admins of its own.
    const ownKeysOnly = this.callers.assumesTenant(request) && !this.options.isAdmin;
    admitted.set(request, { caller, ownKeysOnly });
    return true;
  }

  private async passesHostGuards(context: ExecutionContext): Promise<boolean> {
    for (const guard of this.hostGuards) {
      const result = await guard.canActivate(context);
      if (!(isObservable(result) ? await lastValueFrom(result) : result)) return false;
    }
    return true;
  }

  /** The host's own instance if it has one, since that has its dependencies; else a new one. */
  private async instanceOf(guard: Type<CanActivate>): Promise<CanActivate> {
    try {
      return this.moduleRef.get<CanActivate>(guard, { strict: false });
    } catch {
      return await this.moduleRef.create(guard).catch((error: unknown) => {
        throw new IdempotencySetupError([
          `adminGuards: ${guard.name} can't be made. List it in the providers of a module that has ` +
            `its dependencies, in the default scope. (${causeOf(error).split('\n')[0] ?? ''})`,
        ]);
      });
    }
  }
}

export interface AdminQuery {
  readonly limit: number;
  readonly offset: number;
  readonly key?: string;
  readonly userId?: string;
}

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 500;

export function adminError(status: HttpStatus, error: string): HttpException {
  return Object.assign(new HttpException({ error }, status), { message: error });
}

/** Reads the URL itself, so that a host's pipes and query parser have no say in it. */
function parseAdminQuery(query: string): AdminQuery {
  const parameters = new URLSearchParams(query);
  // Ignoring a misspelt filter would make a DELETE remove every user's key.
  if ([...parameters.keys()].some((name) => /^user/i.test(name) && name !== 'user_id')) {
    throw adminError(HttpStatus.BAD_REQUEST, 'a user is named by user_id');
  }
  const whole = (name: string, least: number): number | undefined => {
    const value = textOf(parameters, name);
    if (value === undefined) return undefined;
    if (/^\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw adminError(HttpStatus.BAD_REQUEST, `${name} must be a whole number, ${least} or more`);
  };
  return {
    limit: Math.min(whole('limit', 1) ?? DEFAULT_LIMIT, MAX_LIMIT),
    offset: whole('offset', 0) ?? 0,
    key: textOf(parameters, 'key'),
    userId: textOf(parameters, 'user_id'),
  };
}

/** Names that a caller may mean as a filter. Any other may be the host's own, such as a token. */
const LIKE_A_FILTER = /^(stat|topic|key|user|group|name$|ids?$)/i;

/** Reads a route's filters. Ignoring one that it doesn't have would act on more than was meant. */
export function filtersOf<Name extends string>(
  { exchange }: AdminCall,
  ...names: Name[]
): Partial<Record<Name, string>> {
  const parameters = new URLSearchParams(exchange.target.query);
  for (const name of parameters.keys()) {
    if (!LIKE_A_FILTER.test(name) || names.includes(name as Name)) continue;
    const known = names.length > 0 ? `its filters are ${names.join(' and ')}` : 'it has none';
    throw adminError(HttpStatus.BAD_REQUEST, `${name} is no filter of this route: ${known}`);
  }
  const filters: Partial<Record<Name, string>> = {};
  for (const name of names) filters[name] = textOf(parameters, name);
  return filters;
}

/** For what belongs to a tenant and to none of its users, as messages and counts do. */
export function requireWholeTenant({ ownKeysOnly }: AdminCall): void {
  if (ownKeysOnly) throw adminError(HttpStatus.FORBIDDEN, OWN_KEYS_ONLY);
}

function textOf(parameters: URLSearchParams, name: string): string | undefined {
  const [value, another] = parameters.getAll(name);
  if (another !== undefined) throw adminError(HttpStatus.BAD_REQUEST, `${name} is given twice`);
  return value === '' ? undefined : value;
}
