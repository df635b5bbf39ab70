import { Module } from '@nestjs/common';
import { EntriesModule } from '../entries/entries.module.js';
import { CatalogModule } from './catalog/catalog.module.js';
import { ComponentsController } from './components.controller.js';
import { ComponentsService } from './components.service.js';
import { ContentTypesController } from './content-types.controller.js';
import { ContentTypesService } from './content-types.service.js';
import { SchemaWriter } from './schema-writer.js';

@Module({
  imports: [CatalogModule, EntriesModule],
  controllers: [ContentTypesController, ComponentsController],
  providers: [ContentTypesService, ComponentsService, SchemaWriter],
  exports: [ContentTypesService, SchemaWriter],
})
export class ContentTypesModule {}
