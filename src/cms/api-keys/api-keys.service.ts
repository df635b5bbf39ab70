import { Injectable, NotFoundException } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { rightsOf, ANY_SCHEMA, type Rules } from '../platform/context/rights.js';
import { assertMayGrant } from '../platform/context/roles.js';
import { Database } from '../platform/database/database.js';
import { newId, now } from '../platform/database/tables.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { changesOf, WriteEvents } from '../platform/events/write-events.js';
import type { PageWindow } from '../platform/paging/paging.js';
import { randomToken } from '../platform/secrets/tokens.js';
import { AccessRulesRepository } from '../roles/rules.repository.js';
import type { ApiKeyPageDto, CreateApiKeyDto, CreatedApiKeyDto } from './api-key.dto.js';
import { ApiKeysRepository } from './api-keys.repository.js';

/** Lets people, and scanners for leaked secrets, recognise a key. */
const MARK = 'ow_';
const SHOWN_CHARACTERS = MARK.length + 8;

/** What a key may do, which the audit log keeps. */
const GRANTS = ['roles', 'schemas', 'actions', 'expires_at'] as const;

@Injectable()
export class ApiKeysService {
  constructor(
    private readonly database: Database,
    private readonly keys: ApiKeysRepository,
    private readonly rules: AccessRulesRepository,
    private readonly events: WriteEvents,
  ) {}

  list(context: CallerContext, window: PageWindow): Promise<ApiKeyPageDto> {
    return this.keys.page(context.tenantId, window);
  }

  async create(context: CallerContext, wanted: CreateApiKeyDto): Promise<CreatedApiKeyDto> {
    assertMayGrant(context, wanted.roles);
    if (wanted.roles.includes('super_admin')) {
      const message = 'roles must not hold super_admin: a key belongs to one tenant';
      throw ValidationFailed.of('roles', 'invalid_value', message);
    }
    await this.rules.assertRolesExist(context.tenantId, wanted.roles);
    assertUsable(wanted, await this.rules.binding(context.tenantId, wanted.roles));
    const rawKey = MARK + randomToken();
    const key = {
      id: newId(),
      tenant_id: context.tenantId,
      name: wanted.name,
      prefix: rawKey.slice(0, SHOWN_CHARACTERS),
      roles: wanted.roles,
      schemas: wanted.schemas ?? [],
      actions: wanted.actions ? [...new Set(wanted.actions)] : null,
      expires_at: wanted.expires_at ? futureTime(wanted.expires_at) : null,
      revoked_at: null,
      created_at: now(),
    };
    await this.database.transaction(async () => {
      await this.keys.insert(key, rawKey);
      await this.events.emit({
        action: 'api_key.create',
        actor: context,
        ids: [key.id],
        names: [key.name],
        changes: changesOf(GRANTS, undefined, key),
        key,
      });
    });
    return { ...key, raw_key: rawKey };
  }

  /** Revokes a key, which stays listed, or deletes it. */
  async end(context: CallerContext, id: string, how: 'revoke' | 'delete'): Promise<void> {
    const key = await this.keys.find(context.tenantId, id);
    if (!key) throw new NotFoundException('API key not found');
    await this.database.transaction(async () => {
      if (!(await this.keys[how](id))) return;
      await this.events.emit({
        action: `api_key.${how}`,
        actor: context,
        ids: [id],
        names: [key.name],
        changes: changesOf(GRANTS, key, undefined),
        key,
      });
    });
  }
}

/** Refuses a key none of whose `actions` is one that its roles allow anywhere. */
function assertUsable({ roles, actions }: CreateApiKeyDto, rules: Rules | undefined): void {
  const holder = { userId: '', roles, rules, schemas: [] };
  const named = roles.flatMap((role) => [...(rules?.get(role)?.keys() ?? [])]);
  const allowed = [ANY_SCHEMA, ...named]
    .flatMap((schema) => [...rightsOf(holder, schema, 'own').actions.keys()])
    .map((action) => (action === 'publish' ? 'update' : action));
  if (!actions || actions.some((action) => allowed.includes(action))) return;
  const message = rules
    ? 'actions must include one that the rules of these roles allow'
    : 'actions must include reading, which is all that a viewer may do: add read, or choose the role editor';
  throw ValidationFailed.of('actions', 'invalid_value', message);
}

function futureTime(text: string): string {
  const time = new Date(text);
  if (time.getTime() > Date.now() && time.getUTCFullYear() <= 9999) return time.toISOString();
  throw ValidationFailed.of(
    'expires_at',
    'invalid_value',
    'expires_at must be a time in the future',
  );
}
