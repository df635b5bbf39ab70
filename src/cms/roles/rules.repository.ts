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

  constructor(private readonly database: Database) {
    this.cache = new ReadCache(database);
  }

  /** The tenant's rules, perhaps a moment old. Undefined if none of them binds this holder. */
  async binding(tenantId: string, roles: readonly string[]): Promise<Rules | undefined> {
    if (hasRole({ roles }, 'admin')) return undefined;
    const rules = await this.cache.get(tenantId, async () => byRole(await this.list(tenantId)));
    return roles.some((role) => rules.has(role)) ? rules : undefined;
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
}

export function byRole(rules: readonly StoredRule[]): Rules {
  const roles = new Map<string, Map<string, Rule>>();
  for (const rule of rules) {
    const ofRole = roles.get(rule.role) ?? new Map<string, Rule>();
    roles.set(rule.role, ofRole.set(rule.schema_name, rule));
  }
  return roles;
}
