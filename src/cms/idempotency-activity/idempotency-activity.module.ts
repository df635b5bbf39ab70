import { Module } from '@nestjs/common';
import { SettingsModule } from '../settings/settings.module.js';
import { ActivityController } from './activity.controller.js';
import { ActivityRecorder } from './activity.recorder.js';
import { ActivityRepository } from './activity.repository.js';
import { CoverageController } from './coverage.controller.js';
import { UnlistedKeys } from './unlisted-keys.js';

@Module({
  imports: [SettingsModule],
  controllers: [ActivityController, CoverageController],
  providers: [ActivityRecorder, ActivityRepository, UnlistedKeys],
})
export class IdempotencyActivityModule {}
