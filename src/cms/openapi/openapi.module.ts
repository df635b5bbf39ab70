import { Module } from '@nestjs/common';
import { ContentTypesModule } from '../content-types/content-types.module.js';
import { SettingsModule } from '../settings/settings.module.js';
import { ApiDescription } from './api-description.js';
import { ContentDescriptionController } from './content-description.controller.js';
import { OpenApiController } from './openapi.controller.js';

@Module({
  imports: [ContentTypesModule, SettingsModule],
  controllers: [OpenApiController, ContentDescriptionController],
  providers: [ApiDescription],
})
export class OpenApiModule {}
