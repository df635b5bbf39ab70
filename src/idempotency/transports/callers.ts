import type { IncomingHttpHeaders } from 'node:http';
import { Inject, Injectable } from '@nestjs/common';
import { Reporter } from '../core/events.js';
import { DEFAULT_TENANT } from '../core/owner.js';
import type { Caller } from '../ports/model.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import { IDEMPOTENCY_OPTIONS } from '../settings/tokens.js';

/** Express's request or Fastify's: what both have, and whatever the host has added. */
export interface HostRequest {
  readonly method: string;
  readonly originalUrl: string;
  readonly headers: IncomingHttpHeaders;
}

type Members = Partial<Record<string, unknown>>;

const ADMIN_ROLES: readonly unknown[] = ['admin', 'super_admin'];

/** Says who sent a request, by the host's options or else by `request.user`. */
@Injectable()
export class Callers {
  private warned = false;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions<HostRequest>,
    private readonly reporter: Reporter,
  ) {}

  of(request: HostRequest): Caller | undefined {
    if (!this.options.caller) return this.fromUser(userOf(request));
    const caller = this.options.caller(request);
    return caller ? callerFrom(caller, "What IdempotencyModule's caller() returns") : undefined;
  }

  async isAdmin(request: HostRequest): Promise<boolean> {
    if (this.options.isAdmin) return this.options.isAdmin(request);
    const user = userOf(request);
    return [user?.roles, user?.role].flat().some((role) => ADMIN_ROLES.includes(role));
  }

  private fromUser(user: Members | undefined): Caller | undefined {
    if (!user) return undefined;
    const userId = idText(user.id) ?? idText(user.sub) ?? idText(user.userId);
    if (userId !== undefined) {
      return {
        tenantId: idText(user.tenantId) ?? idText(user.tenant_id) ?? DEFAULT_TENANT,
        userId,
      };
    }
    if (!this.warned) {
      this.warned = true;
      this.reporter.warn(
        'Idempotency keys are ignored for a request.user without id, sub or userId. ' +
          'Give IdempotencyModule.forRoot() a caller(request) that says who it is.',
      );
    }
    return undefined;
  }
}

/** Going on without either id would put different people's keys together. */
export function callerFrom(given: Caller, what: string): Caller {
  const tenantId = idText(given.tenantId);
  const userId = idText(given.userId);
  if (tenantId !== undefined && userId !== undefined) return { tenantId, userId };
  throw new TypeError(`${what} must be { tenantId, userId }, with both ids, and not a promise`);
}

/** On Fastify, middleware gets Node's request and puts the user there. */
function userOf(request: HostRequest): Members | undefined {
  const { user, raw } = request as { user?: Members; raw?: { user?: Members } };
  return user ?? raw?.user;
}

/** Ids come as text, as numbers, and as objects that print themselves, such as MongoDB's. */
function idText(id: unknown): string | undefined {
  if (typeof id === 'string') return id === '' ? undefined : id;
  if (typeof id === 'number' || typeof id === 'bigint') return String(id);
  if (typeof id !== 'object' || id === null) return undefined;
  if (Buffer.isBuffer(id)) return id.toString('hex');
  const text = (id as { toString?: () => string }).toString?.();
  return text?.startsWith('[object ') ? undefined : idText(text);
}
