import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import { ActiveRules } from './active-rules.js';
import { faultOfPattern } from './route-pattern.js';
import type { CaptureRuleDto, CreateCaptureRuleDto } from './rule.dto.js';
import { RulesRepository } from './rules.repository.js';

const MAX_RULES = 100;
const A_DAY = 86_400;

@Injectable()
export class RulesService {
  constructor(
    private readonly database: Database,
    private readonly rules: RulesRepository,
    private readonly active: ActiveRules,
    private readonly events: WriteEvents,
  ) {}

  list(context: CallerContext): Promise<CaptureRuleDto[]> {
    return this.rules.list(context.tenantId);
  }

  create(context: CallerContext, wanted: CreateCaptureRuleDto): Promise<CaptureRuleDto> {
    const rule = {
      id: newId(),
      route_pattern: checkedPattern(wanted.route_pattern.trim()),
      method: wanted.method ?? null,
      sample_rate: wanted.sample_rate ?? 1,
      retention_seconds: wanted.retention_seconds ?? A_DAY,
      created_at: now(),
    };
    return this.database.transaction(async () => {
      await this.database.lock(`capture-rules/${context.tenantId}`);
      if ((await this.list(context)).length >= MAX_RULES) {
        throw new ConflictException(`a tenant has at most ${MAX_RULES} rules: delete one first`);
      }
      await this.rules.insert({ ...rule, tenant_id: context.tenantId });
      await this.announce('create', context, rule);
      return rule;
    });
  }

  delete(context: CallerContext, id: string): Promise<void> {
    return this.database.transaction(async () => {
      const rule = await this.rules.delete(context.tenantId, id);
      if (!rule) throw new NotFoundException('capture rule not found');
      await this.announce('delete', context, rule);
    });
  }

  private announce(
    verb: 'create' | 'delete',
    actor: CallerContext,
    rule: CaptureRuleDto,
  ): Promise<void> {
    this.database.afterCommit(() => this.active.reload());
    const names = [rule.route_pattern];
    return this.events.emit({ action: `capture_rule.${verb}`, actor, ids: [rule.id], names, rule });
  }
}

function checkedPattern(pattern: string): string {
  const fault = faultOfPattern(pattern);
  if (fault) throw ValidationFailed.of('route_pattern', 'invalid_value', `route_pattern ${fault}`);
  return pattern;
}
