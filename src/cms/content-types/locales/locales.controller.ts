import { Body, Controller, Get, Put, Query } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireRole } from '../../platform/context/route.decorators.js';
import { IfMatch, type ExpectedVersions } from '../../platform/http/versions.js';
import { DiscardQueryDto, LocalesDto, SetLocalesDto } from './locales.dto.js';
import { LocalesService } from './locales.service.js';

@Controller('api/admin/localization/locales')
export class LocalesController {
  constructor(private readonly locales: LocalesService) {}

  /** Reads the tenant's locales. */
  @Get()
  get(@Context() context: CallerContext): Promise<LocalesDto> {
    return this.locales.get(context);
  }

  /** Sets the tenant's locales. */
  @Put()
  @RequireRole('admin')
  set(
    @Context() context: CallerContext,
    @Body() settings: SetLocalesDto,
    @Query() query: DiscardQueryDto,
    @IfMatch() expected: ExpectedVersions,
  ): Promise<LocalesDto> {
    const discardTranslations = query.discard_translations === 'true';
    return this.locales.set(context, settings, { discardTranslations, expected });
  }
}
