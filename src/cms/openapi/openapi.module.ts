import { Module } from '@nestjs/common';
import { SettingsModule } from '../settings/settings.module.js';
import { ApiDescription } from './api-description.js';
import { OpenApiController } from './openapi.controller.js';

@Module({
  imports: [SettingsModule],
  controllers: [OpenApiController],
  providers: [ApiDescription],
})
export class OpenApiModule {}
