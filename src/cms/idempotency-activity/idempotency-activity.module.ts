import { Module } from '@nestjs/common';
import { ActivityController } from './activity.controller.js';
import { ActivityRecorder } from './activity.recorder.js';
import { ActivityRepository } from './activity.repository.js';

@Module({
  controllers: [ActivityController],
  providers: [ActivityRecorder, ActivityRepository],
})
export class IdempotencyActivityModule {}
