import { Injectable, NotFoundException, type OnModuleInit } from '@nestjs/common';
import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import { findField, type ContentType, type Rename } from '../content-types/content-type.model.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { ACTIONS, ANONYMOUS, ANY_SCHEMA, MEDIA_SCHEMA } from '../platform/context/rights.js';
import { rightsOf } from '../platform/context/rights.js';
import { hasRole } from '../platform/context/roles.js';
import { Database } from '../platform/database/database.js';
import { newId, now } from '../platform/database/tables.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { changesOf, WriteEvents } from '../platform/events/write-events.js';
import type { AccessRuleDto, RightsDto, SetAccessRuleDto } from '../roles/rule.dto.js';
import { AccessRulesRepository, byRole, type StoredRule } from '../roles/rules.repository.js';
import { tenantLock } from '../tenants/tenant-lock.js';
import { warningsOf } from './rule-warnings.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'permission.create': object;
    'permission.update': object;
    'permission.delete': object;
  }
}

/** Each replica reads all of a tenant's rules every few seconds. */
const MAX_RULES = 1000;
const GRANTS = ['actions', 'own', 'field_mask'] as const;

@Injectable()
export class PermissionsService implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly rules: AccessRulesRepository,
    private readonly types: ContentTypeRepository,
    private readonly events: WriteEvents,
  ) {}

  onModuleInit(): void {
    this.events.on(['schema.update'], ({ type, renames }) => this.followRenames(type, renames));
  }

  async list({ tenantId }: CallerContext): Promise<AccessRuleDto[]> {
    const all = await this.rules.list(tenantId);
    const surroundings = {
      rules: byRole(all),
      types: await this.types.list(tenantId),
      heldRoles: await this.rules.heldRoles(tenantId),
    };
    return all.map((rule) => ({ ...rule, warnings: warningsOf(rule, surroundings) }));
  }

  /** Adds the rule, or replaces the one for the same role and type. */
  set(context: CallerContext, wanted: SetAccessRuleDto): Promise<AccessRuleDto> {
    const { tenantId } = context;
    return this.changing(tenantId, async (all) => {
      const type = inAnyCase(await this.types.list(tenantId), wanted.schema_name);
      const { role } = wanted;
      const schema_name = type?.name ?? wanted.schema_name;
      const before = all.find((each) => each.role === role && each.schema_name === schema_name);
      if (!before && all.length >= MAX_RULES) {
        throw invalid('role', `would take the tenant over ${MAX_RULES} rules`, 'too_long');
      }
      const rule: StoredRule = {
        id: before?.id ?? newId(),
        role,
        schema_name,
        actions: ACTIONS.filter((action) => wanted.actions.includes(action)),
        own: wanted.own ?? false,
        field_mask: readMask(wanted.field_mask ?? [], type, before),
        created_at: before?.created_at ?? now(),
      };
      assertSensible(rule);
      await this.rules.save(tenantId, rule);
      await this.record(
        before ? 'update' : 'create',
        context,
        rule,
        changesOf(GRANTS, before, rule),
      );
      return (await this.list(context)).find(({ id }) => id === rule.id) as AccessRuleDto;
    });
  }

  delete(context: CallerContext, id: string): Promise<void> {
    return this.changing(context.tenantId, async (all) => {
      const rule = all.find((each) => each.id === id);
      if (!rule) throw new NotFoundException('rule not found');
      await this.rules.delete(context.tenantId, id);
      await this.record('delete', context, rule, changesOf(GRANTS, rule, undefined));
    });
  }

  /** What the caller may do with files, and with each type that they may use. */
  async rightsOf(context: CallerContext): Promise<RightsDto[]> {
    const names = [MEDIA_SCHEMA, ...(await this.types.names(context.tenantId)).sort()];
    return names.flatMap((schema_name) => {
      const own = rightsOf(context, schema_name, 'own');
      const others = rightsOf(context, schema_name, 'others');
      if (own.actions.size === 0) return [];
      return {
        schema_name,
        own: ACTIONS.filter((action) => own.actions.has(action)),
        others: ACTIONS.filter((action) => others.actions.has(action)),
        is_editor: own.isEditor,
      };
    });
  }

  /** A mask follows a renamed field. That of a `*` rule keeps the old name too, for other types. */
  private async followRenames(type: ContentType, renames: readonly Rename[]): Promise<void> {
    this.rules.invalidate(type.tenantId);
    const newNames = new Map(renames.map(({ from, to }) => [from.name, to.name]));
    for (const rule of newNames.size > 0 ? await this.rules.list(type.tenantId) : []) {
      const isForAny = rule.schema_name === ANY_SCHEMA;
      if (!isForAny && rule.schema_name !== type.name) continue;
      if (!rule.field_mask.some((name) => newNames.has(name))) continue;
      const renamed = rule.field_mask.map((name) => newNames.get(name) ?? name);
      const field_mask = [...new Set([...(isForAny ? rule.field_mask : []), ...renamed])];
      await this.rules.save(type.tenantId, { ...rule, field_mask });
    }
  }

  /** It takes the locks that a change of a type takes, since a rename rewrites masks. */
  private changing<T>(tenantId: string, work: (all: StoredRule[]) => Promise<T>): Promise<T> {
    return this.database.transaction(async () => {
      await this.database.lock(tenantLock(tenantId), 'shared');
      await this.database.lock(`content-types/${tenantId}`);
      return work(await this.rules.list(tenantId));
    });
  }

  private record(
    verb: 'create' | 'update' | 'delete',
    actor: CallerContext,
    { id, role, schema_name }: StoredRule,
    changes: ReturnType<typeof changesOf>,
  ): Promise<void> {
    const subject = { ids: [id], names: [`${role} on ${schema_name}`], changes };
    return this.events.emit({ action: `permission.${verb}`, actor, ...subject });
  }
}

const invalid = (field: string, reason: string, code = 'invalid_value'): ValidationFailed =>
  ValidationFailed.of(field, code, `${field} ${reason}`);

function inAnyCase<Named extends { name: string }>(all: Named[], name: string): Named | undefined {
  return (
    all.find((each) => each.name === name) ??
    all.find((each) => each.name.toLowerCase() === name.toLowerCase())
  );
}

/** A misspelt name would mask nothing. A removed field may stay, since entries keep its values. */
function readMask(given: string[], type?: ContentType, before?: StoredRule): string[] {
  const names = given.map((text) => {
    const name = text.trim();
    if (!type || before?.field_mask.includes(name)) return name;
    const field = findField(type, name) ?? inAnyCase(type.fields, name);
    if (field) return field.name;
    throw invalid(
      'field_mask',
      `names ${name}, which is not a field of ${type.name}`,
      'unknown_field',
    );
  });
  return [...new Set(names)];
}

function assertSensible({ role, schema_name, actions, field_mask }: StoredRule): void {
  if (hasRole({ roles: [role] }, 'admin'))
    throw invalid('role', `can't be ${role}: no rule limits admins`);
  if (schema_name === MEDIA_SCHEMA && field_mask.length > 0) {
    throw invalid('field_mask', 'must be empty for files, which have no fields');
  }
  if (role !== ANONYMOUS) return;
  if (schema_name === ANY_SCHEMA || schema_name === MEDIA_SCHEMA) {
    throw invalid('schema_name', `must name one content type for the role ${ANONYMOUS}`);
  }
  if (actions.some((action) => action !== 'create')) {
    throw invalid(
      'actions',
      `may hold only create for ${ANONYMOUS}: for reading, give the type public_read`,
    );
  }
}
