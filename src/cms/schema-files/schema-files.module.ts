import { Module } from '@nestjs/common';
import { ContentTypesModule } from '../content-types/content-types.module.js';
import { PermissionsModule } from '../permissions/permissions.module.js';
import { RolesModule } from '../roles/roles.module.js';
import { SchemaFilesController } from './schema-files.controller.js';
import { SchemaFilesService } from './schema-files.service.js';

@Module({
  imports: [ContentTypesModule, PermissionsModule, RolesModule],
  controllers: [SchemaFilesController],
  providers: [SchemaFilesService],
})
export class SchemaFilesModule {}
