import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { PageQueryDto } from '../platform/paging/page.dto.js';
import { pageWindow } from '../platform/paging/paging.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../platform/validation/known-input.js';
import { CreateTenantDto, TenantDto, TenantPageDto, UpdateTenantDto } from './tenant.dto.js';
import { TenantsService } from './tenants.service.js';

const tenantId = new IdPipe('tenant');

@RequireRole('super_admin')
@Controller('api/admin/tenants')
export class TenantsController {
  constructor(private readonly tenants: TenantsService) {}

  /** The install's tenants, newest first. */
  @Get()
  list(@Query() query: PageQueryDto): Promise<TenantPageDto> {
    return this.tenants.list(pageWindow(query));
  }

  /** Adds a tenant. */
  @Post()
  create(@Context() context: CallerContext, @Body() body: CreateTenantDto): Promise<TenantDto> {
    return this.tenants.create(context, body);
  }

  /** One tenant. */
  @Get(':id')
  get(@Param('id', tenantId) id: string): Promise<TenantDto> {
    return this.tenants.get(id);
  }

  /** Renames, disables or enables a tenant. */
  @Put(':id')
  @AcceptsResponse<TenantDto, UpdateTenantDto>({ slug: true, updated_at: true })
  update(
    @Context() context: CallerContext,
    @Param('id', tenantId) id: string,
    @Body() body: UpdateTenantDto,
  ): Promise<TenantDto> {
    return this.tenants.update(context, id, body);
  }

  /** Deletes a tenant with its users, content and keys. */
  @Delete(':id')
  @HttpCode(204)
  delete(@Context() context: CallerContext, @Param('id', tenantId) id: string): Promise<void> {
    return this.tenants.delete(context, id);
  }
}
