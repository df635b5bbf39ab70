import { pipeline } from 'node:stream/promises';
import {
  Body,
  Controller,
  Get,
  HttpCode,
  HttpStatus,
  Logger,
  Param,
  Post,
  Query,
  Res,
  UseGuards,
} from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiOkResponse, ApiQuery } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { Idempotent } from '../../idempotency/index.js';
import { ENTRY_ROUTES } from '../entries/entry-routes.js';
import { LISTS, type QueryParameters } from '../entries/input/parameters.js';
import { TakesFilters } from '../entries/reading/read-routes.js';
import type { StagedFile } from '../media/upload/form-values.js';
import { StagedUpload, Upload, uploadOf } from '../media/upload/upload.guard.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../platform/context/route.decorators.js';
import { messageOf } from '../platform/errors/boot.error.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { BodyPolicy, Irreversible } from '../platform/http/route-marks.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { KnownQuery } from '../platform/validation/known-input.js';
import { Exporter, FORMATS, type Format } from './exporter.js';
import {
  ImportDto,
  ImportFormDto,
  ImportOptionsDto,
  ImportStartedDto,
} from './import/import.dto.js';
import { IMPORT_OPTIONS, ImportGuard } from './import/import.guard.js';
import { Importer } from './import/importer.js';

const FILE = { schema: { type: 'string', format: 'binary' } };

@Controller(ENTRY_ROUTES)
export class SpreadsheetsController {
  private readonly logger = new Logger('Exports');

  constructor(
    private readonly importer: Importer,
    private readonly exporter: Exporter,
  ) {}

  /** Starts an import of a CSV or XLSX file. Every row is checked before any is written. */
  @Post('import')
  @HttpCode(HttpStatus.ACCEPTED)
  @RequireRole('editor')
  @RequireActions()
  @BodyPolicy('none')
  @UseGuards(ImportGuard)
  @KnownQuery(...IMPORT_OPTIONS)
  @Idempotent({
    compare: (request: Request) => [uploadOf(request).files[0]?.sha256, request.body as unknown],
  })
  @Irreversible('it stores its file before its transaction')
  @ApiConsumes('multipart/form-data')
  @ApiBody({ type: ImportFormDto })
  async import(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Upload() upload: StagedUpload,
    @Body() options: ImportOptionsDto,
  ): Promise<ImportStartedDto> {
    return {
      id: await upload.take(([file]) =>
        this.importer.start(context, type, file as StagedFile, options),
      ),
    };
  }

  /** Streams all the entries of a list's query as a file. */
  @Get('export')
  @TakesFilters()
  @KnownQuery('format', 'locale', 'fallback', 'fields', LISTS.fields)
  @ApiQuery({
    name: 'format',
    enum: Object.keys(FORMATS),
    required: false,
    description: '`csv` by default.',
  })
  @ApiQuery({
    name: 'fields',
    type: String,
    required: false,
    description: 'The only columns besides `id`.',
  })
  @ApiQuery({
    name: 'locale',
    type: String,
    required: false,
    description: 'As for a list, but with drafts unless they are filtered out.',
  })
  @ApiOkResponse({ content: { 'text/csv': FILE, [FORMATS.xlsx]: FILE } })
  async export(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() { format: given, ...parameters }: QueryParameters,
    @Res() response: Response,
  ): Promise<void> {
    const format = readFormat(given);
    const content = await this.exporter.export(context, type, format, parameters);
    response.attachment(`${type}.${format}`).type(FORMATS[format]);
    // A failure closes the connection, so that no client takes part of the file for all of it.
    await pipeline(response.req.method === 'HEAD' ? [] : content, response).catch(
      (error: unknown) => this.logger.warn(`An export of ${type} was cut off: ${messageOf(error)}`),
    );
  }
}

@Controller(['api/v1/imports', 'api/admin/imports'])
export class ImportsController {
  constructor(private readonly importer: Importer) {}

  /** How far an import has come, for whoever sent it and for admins. It is kept for seven days. */
  @Get(':id')
  @RequireActions()
  get(
    @Context() context: CallerContext,
    @Param('id', new IdPipe('import')) id: string,
  ): Promise<ImportDto> {
    return this.importer.get(context, id);
  }
}

function readFormat(given: string | string[] = ''): Format {
  const format = String(given).trim().toLowerCase() || 'csv';
  if (format === 'csv' || format === 'xlsx') return format;
  throw ValidationFailed.of('format', 'invalid_value', 'format must be csv or xlsx');
}
