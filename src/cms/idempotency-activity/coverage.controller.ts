import { Controller, Get } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { SettingsService } from '../settings/settings.service.js';
import { CoverageDto } from './activity.dto.js';
import { UnlistedKeys } from './unlisted-keys.js';

@RequireRole('admin')
@Controller('api/admin/idempotency-coverage')
export class CoverageController {
  constructor(
    private readonly settings: SettingsService,
    private readonly unlisted: UnlistedKeys,
  ) {}

  /** Which retries are safe, by the settings in force on this instance. */
  @Get()
  async inForce(@Context() context: CallerContext): Promise<CoverageDto> {
    const { methods, dataTtl, autoGenerate, risks } = this.settings.retries();
    return {
      methods,
      data_ttl: dataTtl,
      auto_generate: autoGenerate,
      risks: [...risks].map(([key, warning]) => ({ key, warning })),
      unlisted_keys: await this.unlisted.exist(context.tenantId),
    };
  }
}
