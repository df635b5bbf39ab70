import { Body, Controller, Get, HttpCode, HttpStatus, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { DiscardQueryDto } from '../content-types/locales/locales.dto.js';
import { isRecord } from '../content-types/values/json.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import type { Files } from './file-paths.js';
import {
  ApplyQueryDto,
  SchemaChangesDto,
  SchemaDiffDto,
  SchemaFilesDto,
} from './schema-files.dto.js';
import { SchemaFilesService } from './schema-files.service.js';

function assertFiles(files: unknown): Files {
  if (isRecord(files) && Object.keys(files).length > 0) return files;
  throw ValidationFailed.of(
    'files',
    'invalid_type',
    'files must be an object with at least one file',
  );
}

@Controller('api/admin/schema-files')
@RequireRole('admin')
export class SchemaFilesController {
  constructor(private readonly schemaFiles: SchemaFilesService) {}

  /** The tenant's types, components, locales and access rules, as `onceward schema pull` writes them. */
  @Get()
  async pull(@Context() context: CallerContext): Promise<SchemaFilesDto> {
    return { files: await this.schemaFiles.pull(context) };
  }

  /** Says what applying the files would change, and why it would be refused. It changes nothing. */
  @Post('diff')
  @HttpCode(HttpStatus.OK)
  @ApiBody({ type: SchemaFilesDto })
  diff(
    @Context() context: CallerContext,
    @Body('files', { transform: assertFiles }) files: Files,
    @Query() query: DiscardQueryDto,
  ): Promise<SchemaDiffDto> {
    return this.schemaFiles.diff(context, files, query);
  }

  /** Makes the tenant's schema that of the files, all or nothing. */
  @Post('apply')
  @HttpCode(HttpStatus.OK)
  @ApiBody({ type: SchemaFilesDto })
  async apply(
    @Context() context: CallerContext,
    @Body('files', { transform: assertFiles }) files: Files,
    @Query() query: ApplyQueryDto,
  ): Promise<SchemaChangesDto> {
    return { changes: await this.schemaFiles.apply(context, files, query) };
  }
}
