import { Controller, Get } from '@nestjs/common';
import { SkipIdempotency } from '../../idempotency/index.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { ActivityDto } from './activity.dto.js';
import { MINUTE_MS, NO_COUNTS, oldestMinute, WINDOW_MINUTES } from './activity.model.js';
import { ActivityRepository } from './activity.repository.js';

@RequireRole('admin')
@SkipIdempotency()
@Controller('api/admin/idempotency-activity')
export class ActivityController {
  constructor(private readonly repository: ActivityRepository) {}

  /** The tenant's first runs, replays and refusals, a minute at a time, over the last hour. */
  @Get()
  async lastHour(@Context() context: CallerContext): Promise<ActivityDto> {
    const oldest = oldestMinute();
    const rows = await this.repository.since(context.tenantId, oldest);
    const minutes = Array.from({ length: WINDOW_MINUTES }, (_, index) => {
      const minute = oldest + index;
      const { first_runs, replays, refusals } =
        rows.find((row) => row.minute === minute) ?? NO_COUNTS;
      return { minute: new Date(minute * MINUTE_MS).toISOString(), first_runs, replays, refusals };
    });
    return { covers: 'all_instances', minutes };
  }
}
