import { Module } from '@nestjs/common';
import { RolesModule } from '../../roles/roles.module.js';
import { Catalog } from './catalog.js';
import { ContentTypeRepository } from './content-type.repository.js';

@Module({
  imports: [RolesModule],
  providers: [Catalog, ContentTypeRepository],
  exports: [Catalog, ContentTypeRepository],
})
export class CatalogModule {}
