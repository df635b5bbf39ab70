import { Module } from '@nestjs/common';
import { RolesModule } from '../../roles/roles.module.js';
import { Catalog } from './catalog.js';
import { ComponentRepository } from './component.repository.js';
import { ContentTypeRepository } from './content-type.repository.js';

@Module({
  imports: [RolesModule],
  providers: [Catalog, ComponentRepository, ContentTypeRepository],
  exports: [Catalog, ComponentRepository, ContentTypeRepository],
})
export class CatalogModule {}
