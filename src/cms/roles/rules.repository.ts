import { Injectable } from '@nestjs/common';
import { ANONYMOUS, type Action, type Rule, type Rules } from '../platform/context/rights.js';
import { hasRole, ROLES } from '../platform/context/roles.js';
import { Database } from '../platform/database/database.js';
import { ReadCache } from '../platform/database/read-cache.js';
import type { Flag } from '../platform/database/tables.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import type { AccessRuleDto } from './rule.dto.js';

export type StoredRule = Omit<AccessRuleDto, 'warnings'>;

interface RuleRow extends Omit<StoredRule, 'actions' | 'own' | 'field_mask'> {
  tenant_id: string;
  /** A JSON array, as `field_mask` is. */
  actions: string;
  own: Flag;
  field_mask: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    access_rules: RuleRow;
  }
}

/** The access rules, and so the roles that a tenant has besides the built-in ones. */
@Injectable()
export class AccessRulesRepository {
  private readonly cache: ReadCache<Rules>;
  /** When each type had last changed as these rules were read, by the type's name. */
  private readonly typeTimes = new WeakMap<Rules, Map<string, string>>();

  constructor(private readonly database: Database) {
    this.cache = new ReadCache(database);
  }

  /** The tenant's rules, perhaps a moment old. Undefined if none of them binds this holder. */
  async binding(tenantId: string, roles: readonly string[]): Promise<Rules | undefined> {
    if (hasRole({ roles }, 'admin')) return undefined;
    const rules = await this.cache.get(tenantId, () => this.load(tenantId));
    return roles.some((role) => rules.has(role)) ? rules : undefined;
  }

  /**
   * Whether the type has changed since these rules were read. A rename rewrites masks, so such rules
   * could leave the field unmasked under its new name. They are read afresh for the next request.
   */
  predate(
    rules: Rules,
    type: { tenantId: string; name: string; createdAt: string; updatedAt: string },
  ): boolean {
    const times = this.typeTimes.get(rules);
    if (!times || type.updatedAt <= (times.get(type.name) ?? type.createdAt)) return false;
    this.database.detached(() => this.invalidate(type.tenantId));
    return true;
  }

  invalidate(tenantId: string): void {
    this.cache.invalidate(tenantId);
  }

  async heldRoles(tenantId: string): Promise<Set<string>> {
    const held = new Set<string>();
    for (const table of ['users', 'api_keys'] as const) {
      const holders = this.database.query.selectFrom(table).where('tenant_id', '=', tenantId);
      for (const { roles } of await holders.select('roles').distinct().execute()) {
        for (const role of JSON.parse(roles) as string[]) held.add(role);
      }
    }
    return held;
  }

  /** Throws the 422 unless each is a role that a user or an API key can be given. */
  async assertRolesExist(tenantId: string, roles: readonly string[]): Promise<void> {
    const named = (await this.list(tenantId)).map(({ role }) => role);
    const known = new Set<string>([...ROLES, ...named.filter((role) => role !== ANONYMOUS)]);
    const unknown = roles.find((role) => !known.has(role));
    if (!unknown) return;
    const message = `roles names ${unknown}, which is not one of ${[...known].join(', ')}`;
    throw ValidationFailed.of('roles', 'invalid_value', message);
  }

  async list(tenantId: string): Promise<StoredRule[]> {
    const rows = await this.database.query
      .selectFrom('access_rules')
      .selectAll()
      .where('tenant_id', '=', tenantId)
      .orderBy('role')
      .orderBy('schema_name')
      .execute();
    return rows.map(({ id, role, schema_name, actions, own, field_mask, created_at }) => ({
      id,
      role,
      schema_name,
      actions: JSON.parse(actions) as Action[],
      own: own === 1,
      field_mask: JSON.parse(field_mask) as string[],
      created_at,
    }));
  }

  async save(tenantId: string, rule: StoredRule): Promise<void> {
    const grants = {
      actions: JSON.stringify(rule.actions),
      own: rule.own ? 1 : 0,
      field_mask: JSON.stringify(rule.field_mask),
    } as const;
    await this.database.query
      .insertInto('access_rules')
      .values({ ...rule, ...grants, tenant_id: tenantId })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(grants))
      .execute();
    this.cache.invalidate(tenantId);
  }

  async delete(tenantId: string, id: string): Promise<void> {
    await this.database.query.deleteFrom('access_rules').where('id', '=', id).execute();
    this.cache.invalidate(tenantId);
  }

  private async load(tenantId: string): Promise<Rules> {
    const all = await this.list(tenantId);
    if (all.every(({ field_mask }) => field_mask.length === 0)) return byRole(all);
    const ofTenant = this.database.query
      .selectFrom('content_types')
      .where('tenant_id', '=', tenantId);
    const types = await ofTenant.select(['name', 'updated_at']).execute();
    // Read again, so that the rules are no older than the times.
    const rules = byRole(await this.list(tenantId));
    this.typeTimes.set(rules, new Map(types.map(({ name, updated_at }) => [name, updated_at])));
    return rules;
  }
}

export function byRole(rules: readonly StoredRule[]): Rules {
  const roles = new Map<string, Map<string, Rule>>();
  for (const rule of rules) {
    const ofRole = roles.get(rule.role) ?? new Map<string, Rule>();
    roles.set(rule.role, ofRole.set(rule.schema_name, rule));
  }
  return roles;
}
