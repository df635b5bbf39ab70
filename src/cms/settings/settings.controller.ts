import { Body, Controller, Get, Put } from '@nestjs/common';
import { ApiConflictResponse } from '@nestjs/swagger';
import { SkipIdempotency } from '../../idempotency/index.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { NothingSavedDto, SaveOutcomeDto, SaveSettingsDto, SettingListDto } from './setting.dto.js';
import { SettingsService } from './settings.service.js';

/** It ignores keys, so that a setting can be put right while the store is away. */
@SkipIdempotency()
@RequireRole('super_admin')
@Controller('api/admin/config')
export class SettingsController {
  constructor(private readonly settings: SettingsService) {}

  /** Every setting, with its value and where that comes from. */
  @Get()
  async list(): Promise<SettingListDto> {
    return { settings: await this.settings.list() };
  }

  /** Saves live settings. It is a 409 if none could be saved. */
  @Put()
  @ApiConflictResponse({ description: 'Every value was refused.', type: NothingSavedDto })
  save(@Context() context: CallerContext, @Body() body: SaveSettingsDto): Promise<SaveOutcomeDto> {
    return this.settings.save(context, body.values);
  }
}
