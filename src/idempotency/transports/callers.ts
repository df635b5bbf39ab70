import type { IncomingHttpHeaders } from 'node:http';
import { Inject, Injectable } from '@nestjs/common';
import { DEFAULT_TENANT } from '../core/owner.js';
import type { Arrival } from '../core/policy.js';
import type { Result } from '../core/result.js';
import type { Caller } from '../ports/model.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';

/** Express's request or Fastify's: what both have, and whatever the host has added. */
export interface HostRequest {
  readonly method: string;
  readonly originalUrl: string;
  readonly headers: IncomingHttpHeaders;
}

type Members = Partial<Record<string, unknown>>;

const ADMIN_ROLES: readonly unknown[] = ['admin', 'super_admin'];

/** Such as `X-Tenant-ID`, `X-Org` and `Stripe-Account`. */
const TENANT_HEADER =
  /(?:^|-)(?:tenant|org|organi[sz]ation|workspace|account|company|team|project|store|shop)(?:-?(?:id|slug|name|code|key|domain))?$/;

/** A name that may be a tenant's own. An address or a name with no dot only picks a replica. */
const DOMAIN_NAME = /^[^:,]*\.[a-z][^:,.]*(?=[:,]|$)/;

/** Says who sent a request, by the host's options or else by `request.user`. */
@Injectable()
export class Callers {
  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions<HostRequest>,
  ) {}

  of(request: HostRequest): Caller | undefined {
    if (this.options.caller) {
      const caller = this.options.caller(request);
      return caller ? callerFrom(caller, "What IdempotencyModule's caller() returns") : undefined;
    }
    const user = userOf(request);
    const userId = idText(user?.id) ?? idText(user?.sub) ?? idText(user?.userId);
    return userId === undefined
      ? undefined
      : { tenantId: tenantOf(user) ?? DEFAULT_TENANT, userId };
  }

  /** What a keyed request says about its sender. */
  senderOf(request: HostRequest): Pick<Arrival, 'caller' | 'hasUnknownUser' | 'headers'> {
    const caller = this.of(request);
    return {
      caller,
      hasUnknownUser: !caller && !this.options.caller && Boolean(userOf(request)),
      headers: this.assumesTenant(request) ? tenantHeaders(request.headers) : '',
    };
  }

  async isAdmin(request: HostRequest): Promise<boolean> {
    if (this.options.isAdmin) return this.options.isAdmin(request);
    const user = userOf(request);
    return [user?.roles, user?.role].flat().some((role) => ADMIN_ROLES.includes(role));
  }

  /** The result as this request's caller may see it. */
  async redacted(request: HostRequest, result: Result): Promise<Result> {
    if (result.kind !== 'replayed' || !this.options.redactReplay) return result;
    const body = await this.options.redactReplay(request, result.content.body);
    if (body.equals(result.content.body)) return result;
    const headers = result.content.headers.filter(
      ([name]) => name !== 'etag' && name !== 'content-length',
    );
    return { ...result, content: { ...result.content, headers, body } };
  }

  /** Whether the tenant is `default` only because nothing names one. It may then hold several. */
  assumesTenant(request: HostRequest): boolean {
    return !this.options.caller && tenantOf(userOf(request)) === undefined;
  }
}

function tenantOf(user: Members | undefined): string | undefined {
  return idText(user?.tenantId) ?? idText(user?.tenant_id);
}

/** The headers by which an application may choose a tenant that the module knows nothing of. */
function tenantHeaders(headers: IncomingHttpHeaders): string {
  const host = String(headers['x-forwarded-host'] ?? headers.host ?? headers[':authority']);
  let text = DOMAIN_NAME.exec(host.toLowerCase())?.[0] ?? '';
  const names = Object.keys(headers).filter((name) => TENANT_HEADER.test(name));
  if (names.length > 1) names.sort();
  for (const name of names) text += `\n${name}:${String(headers[name])}`;
  return text;
}

/** Throws unless both ids are there, since a missing one would make different users share keys. */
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
