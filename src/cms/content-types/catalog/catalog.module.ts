import { Module } from '@nestjs/common';
import { Catalog } from './catalog.js';
import { ContentTypeRepository } from './content-type.repository.js';

@Module({
  providers: [Catalog, ContentTypeRepository],
  exports: [Catalog, ContentTypeRepository],
})
export class CatalogModule {}
