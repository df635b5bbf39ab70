import { Body, Controller, Delete, Get, HttpCode, Param, Post } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireRole } from '../../platform/context/route.decorators.js';
import { IdPipe } from '../../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../../platform/validation/known-input.js';
import { CaptureRuleDto, CreateCaptureRuleDto } from './rule.dto.js';
import { RulesService } from './rules.service.js';

@RequireRole('admin')
@Controller('api/admin/request-captures/rules')
export class CaptureRulesController {
  constructor(private readonly rules: RulesService) {}

  /** The rules that say which requests are recorded, newest first. */
  @Get()
  list(@Context() context: CallerContext): Promise<CaptureRuleDto[]> {
    return this.rules.list(context);
  }

  /** Starts recording the requests that match. */
  @Post()
  @AcceptsResponse<CaptureRuleDto, CreateCaptureRuleDto>({})
  create(
    @Context() context: CallerContext,
    @Body() body: CreateCaptureRuleDto,
  ): Promise<CaptureRuleDto> {
    return this.rules.create(context, body);
  }

  /** Deletes a rule. What it recorded stays until it expires. */
  @Delete(':id')
  @HttpCode(204)
  delete(
    @Context() context: CallerContext,
    @Param('id', new IdPipe('capture rule')) id: string,
  ): Promise<void> {
    return this.rules.delete(context, id);
  }
}
