import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import type { CaptureRuleDto } from './rule.dto.js';

export interface RuleRow extends CaptureRuleDto {
  tenant_id: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    capture_rules: RuleRow;
  }
}

const SHOWN = [
  'id',
  'route_pattern',
  'method',
  'sample_rate',
  'retention_seconds',
  'created_at',
] as const;

@Injectable()
export class RulesRepository {
  constructor(private readonly database: Database) {}

  ofAllTenants(): Promise<RuleRow[]> {
    return this.database.query.selectFrom('capture_rules').selectAll().execute();
  }

  list(tenantId: string): Promise<CaptureRuleDto[]> {
    const rules = this.database.query.selectFrom('capture_rules').select(SHOWN);
    return rules.where('tenant_id', '=', tenantId).orderBy('id', 'desc').execute();
  }

  async insert(rule: RuleRow): Promise<void> {
    await this.database.query.insertInto('capture_rules').values(rule).execute();
  }

  delete(tenantId: string, id: string): Promise<CaptureRuleDto | undefined> {
    return this.database.query
      .deleteFrom('capture_rules')
      .where((rule) => rule.and({ tenant_id: tenantId, id }))
      .returning(SHOWN)
      .executeTakeFirst();
  }
}
