import { Module } from '@nestjs/common';
import { ActionGuard } from './action.guard.js';
import { ApiKeysController } from './api-keys.controller.js';
import { ApiKeysRepository } from './api-keys.repository.js';
import { ApiKeysService } from './api-keys.service.js';

@Module({
  controllers: [ApiKeysController],
  providers: [ApiKeysService, ApiKeysRepository, ActionGuard],
  exports: [ApiKeysRepository],
})
export class ApiKeysModule {}
