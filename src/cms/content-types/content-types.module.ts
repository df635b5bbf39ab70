import { Module } from '@nestjs/common';
import { EntriesModule } from '../entries/entries.module.js';
import { CatalogModule } from './catalog/catalog.module.js';
import { ComponentsController } from './components.controller.js';
import { ComponentsService } from './components.service.js';
import { ContentTypesController } from './content-types.controller.js';
import { ContentTypesService } from './content-types.service.js';
import { LocalesController } from './locales/locales.controller.js';
import { LocalesRepository } from './locales/locales.repository.js';
import { LocalesService } from './locales/locales.service.js';
import { SchemaWriter } from './schema-writer.js';

@Module({
  imports: [CatalogModule, EntriesModule],
  controllers: [ContentTypesController, ComponentsController, LocalesController],
  providers: [
    ContentTypesService,
    ComponentsService,
    LocalesRepository,
    LocalesService,
    SchemaWriter,
  ],
  exports: [ContentTypesService, LocalesService, SchemaWriter],
})
export class ContentTypesModule {}
