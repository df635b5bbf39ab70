import {
  ForbiddenException,
  Injectable,
  NotFoundException,
  UnauthorizedException,
} from '@nestjs/common';
import type { Request } from 'express';
import type { ApiKeyDto } from '../api-keys/api-key.dto.js';
import { ApiKeysRepository } from '../api-keys/api-keys.repository.js';
import { anonymousIn, signInNeeded, SYSTEM, systemIn } from '../platform/context/caller-context.js';
import type { CallerContext, StoredCaller } from '../platform/context/caller-context.js';
import { ANONYMOUS } from '../platform/context/rights.js';
import { hasRole } from '../platform/context/roles.js';
import { now } from '../platform/database/tables.js';
import { apiOf, type Api } from '../platform/server/listeners.js';
import { isStorable } from '../platform/validation/storable-text.js';
import { AccessRulesRepository } from '../roles/rules.repository.js';
import type { TenantDto } from '../tenants/tenant.dto.js';
import { TenantsRepository } from '../tenants/tenants.repository.js';
import { isRevoked } from '../users/revocations.js';
import { UsersRepository, type Account } from '../users/users.repository.js';
import { AccessTokens } from './access-tokens.js';

type Identity = Omit<CallerContext, 'tenantId'>;

/** Finds out who sent a request, and in which tenant. Its look-ups are cached for a moment. */
@Injectable()
export class Authenticator {
  constructor(
    private readonly tokens: AccessTokens,
    private readonly users: UsersRepository,
    private readonly apiKeys: ApiKeysRepository,
    private readonly tenants: TenantsRepository,
    private readonly rules: AccessRulesRepository,
  ) {}

  async authenticate(request: Request): Promise<CallerContext> {
    return this.enter(await this.identify(request), request.header('x-tenant-id')?.toLowerCase());
  }

  /** A stored caller with the rights that they have at present. It throws if they are gone. */
  async resume({ userId, tenantId }: StoredCaller): Promise<CallerContext> {
    if (userId === SYSTEM) return systemIn((await this.activeTenant(tenantId)).id);
    if (userId === ANONYMOUS) return this.anonymousWriter((await this.activeTenant(tenantId)).id);
    const account = await this.users.account(userId);
    const key = account ? undefined : await this.apiKeys.find(tenantId, userId);
    return this.enter(key ? ofApiKey(key) : ofUser(existing(account)), tenantId);
  }

  async anonymousWriter(tenantId: string): Promise<CallerContext> {
    return anonymousIn(tenantId, await this.rules.binding(tenantId, [ANONYMOUS]));
  }

  /** The id of the tenant that `X-Tenant-ID` or `?tenant=` names. If both are given, they must agree. */
  async tenantOfAnonymous(request: Request): Promise<string> {
    const [first = 'default', ...others] = [request.header('x-tenant-id'), request.query.tenant]
      .flat()
      .flatMap((name) => (typeof name === 'string' && name.trim().toLowerCase()) || []);
    const tenant = isStorable(first) ? await this.tenants.findCached(first) : undefined;
    if (!tenant || !(tenant.enabled || (await this.tenants.isEnabled(tenant.id)))) {
      throw signInNeeded();
    }
    if (others.every((name) => name === tenant.slug || name === tenant.id)) return tenant.id;
    throw new UnauthorizedException('X-Tenant-ID and ?tenant= must name one tenant');
  }

  /** The tenant that a user or a key belongs to, provided that it lets them in. */
  async activeTenant(id: string): Promise<TenantDto> {
    const tenant = await this.tenants.findCached(id);
    if (!tenant) throw new UnauthorizedException('this account no longer exists');
    return enabled(tenant);
  }

  private async enter(identity: Identity, named: string | undefined): Promise<CallerContext> {
    const home = await this.activeTenant(identity.homeTenantId);
    const atHome = !named || named === home.id || named === home.slug;
    const { id: tenantId } = atHome ? home : await this.visit(identity, named);
    const rules = await this.rules.binding(tenantId, identity.roles);
    // In Node 20, properties after a spread give each object a new hidden class, which is slow.
    return Object.assign(identity, { tenantId, rules });
  }

  private identify(request: Request): Promise<Identity> {
    const api = apiOf(request);
    const token = bearerOf(request);
    if (token) return this.userOf(token, api);

    const rawKey = request.header('x-api-key');
    if (!rawKey) throw signInNeeded();
    if (api !== 'content') throw new UnauthorizedException('API keys work on the Content API only');
    return this.apiKeys.findByRawKey(rawKey).then(ofApiKey);
  }

  private async userOf(text: string, api: Api): Promise<Identity> {
    const token = this.tokens.verify(text, api);
    const account = existing(await this.users.account(token.userId));
    if (isRevoked(account.revocations, token)) {
      throw new UnauthorizedException('this session has ended');
    }
    return ofUser(account, token.sessionId);
  }

  private async visit(identity: Identity, slugOrId: string): Promise<TenantDto> {
    if (!hasRole(identity, 'super_admin')) {
      throw new ForbiddenException('X-Tenant-ID names a tenant that is not yours');
    }
    const tenant = await this.tenants.findCached(slugOrId);
    if (!tenant) throw new NotFoundException('X-Tenant-ID names no tenant');
    return enabled(tenant);
  }
}

function existing(account: Account | undefined): Account {
  if (!account) throw new UnauthorizedException('this account no longer exists');
  return account;
}

function ofUser({ user }: Account, sessionId?: string): Identity {
  const { id: userId, email: name, tenant_id: homeTenantId, roles } = user;
  return { kind: 'user', userId, name, sessionId, homeTenantId, roles, schemas: [] };
}

function ofApiKey(key: ApiKeyDto | undefined): Identity {
  if (!key) throw new UnauthorizedException('the API key is not valid');
  if (key.revoked_at) throw new UnauthorizedException('the API key has been revoked');
  if (key.expires_at && key.expires_at <= now()) {
    throw new UnauthorizedException('the API key has expired');
  }
  const { id: userId, name, tenant_id: homeTenantId, roles, schemas } = key;
  const actions = key.actions ?? undefined;
  return { kind: 'api_key', userId, name, homeTenantId, roles, schemas, actions };
}

export function bearerOf(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
}

function enabled(tenant: TenantDto): TenantDto {
  if (!tenant.enabled) throw new ForbiddenException('this tenant is disabled');
  return tenant;
}
