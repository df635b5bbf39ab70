import { Module } from '@nestjs/common';
import { SavedSettings } from './saved-settings.js';
import { SettingsController } from './settings.controller.js';
import { SettingsService } from './settings.service.js';

@Module({
  controllers: [SettingsController],
  providers: [SettingsService, SavedSettings],
  exports: [SettingsService],
})
export class SettingsModule {}
