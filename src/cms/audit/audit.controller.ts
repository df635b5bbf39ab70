import { Controller, Get, Query } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { pageWindow } from '../platform/paging/paging.js';
import { readFilter } from './audit-filter.js';
import { AuditActorDto, AuditPageDto, AuditQueryDto } from './audit.dto.js';
import { AuditRepository } from './audit.repository.js';

@RequireRole('admin')
@Controller('api/admin/audit-log')
export class AuditController {
  constructor(private readonly records: AuditRepository) {}

  /** The tenant's changes, newest first. */
  @Get()
  async list(
    @Context() context: CallerContext,
    @Query() query: AuditQueryDto,
  ): Promise<AuditPageDto> {
    const page = await this.records.page(
      context.tenantId,
      readFilter(context, query),
      pageWindow(query),
    );
    return { ...page, total: page.total_count };
  }

  /** Everyone who has made a change in the tenant, including those who have been deleted. */
  @Get('actors')
  actors(@Context() context: CallerContext): Promise<AuditActorDto[]> {
    return this.records.actors(context.tenantId, readFilter(context, {}));
  }
}
