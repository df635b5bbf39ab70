import { Body, Controller, Delete, Get, HttpCode, Param, Post } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../platform/validation/known-input.js';
import { AccessRuleDto, RightsDto, SetAccessRuleDto } from '../roles/rule.dto.js';
import { PermissionsService } from './permissions.service.js';

@Controller('api/admin')
export class PermissionsController {
  constructor(private readonly permissions: PermissionsService) {}

  /** The tenant's access rules, by role and type. */
  @Get('permissions')
  @RequireRole('admin')
  list(@Context() context: CallerContext): Promise<AccessRuleDto[]> {
    return this.permissions.list(context);
  }

  /** Adds a rule, or replaces the one for the same role and type. */
  @Post('permissions')
  @RequireRole('admin')
  @HttpCode(200)
  @AcceptsResponse<AccessRuleDto, SetAccessRuleDto>({ warnings: true })
  set(@Context() context: CallerContext, @Body() body: SetAccessRuleDto): Promise<AccessRuleDto> {
    return this.permissions.set(context, body);
  }

  /** Deletes a rule. The role then follows its `*` rule there or, if it is built in, its defaults. */
  @Delete('permissions/:id')
  @RequireRole('admin')
  @HttpCode(204)
  delete(
    @Context() context: CallerContext,
    @Param('id', new IdPipe('rule')) id: string,
  ): Promise<void> {
    return this.permissions.delete(context, id);
  }

  /** What the signed-in user may do with files and with each content type. */
  @Get('auth/rights')
  rights(@Context() context: CallerContext): Promise<RightsDto[]> {
    return this.permissions.rightsOf(context);
  }
}
