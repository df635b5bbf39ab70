import { Module } from '@nestjs/common';
import { EntriesModule } from '../entries/entries.module.js';
import { CatalogModule } from './catalog/catalog.module.js';
import { ContentTypesController } from './content-types.controller.js';
import { ContentTypesService } from './content-types.service.js';

@Module({
  imports: [CatalogModule, EntriesModule],
  controllers: [ContentTypesController],
  providers: [ContentTypesService],
})
export class ContentTypesModule {}
