import { tmpdir } from 'node:os';
import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { EntriesModule } from '../entries/entries.module.js';
import { Staging } from '../media/storage/staging.js';
import { EntryRows } from './entry-rows.js';
import { Exporter } from './exporter.js';
import { ImportRepository } from './import/import.repository.js';
import { Importer } from './import/importer.js';
import { RowWriter } from './import/row-writer.js';
import { ImportsController, SpreadsheetsController } from './spreadsheets.controller.js';

@Module({
  imports: [EntriesModule, CatalogModule, AuthModule],
  controllers: [SpreadsheetsController, ImportsController],
  providers: [
    { provide: Staging, useValue: new Staging({ stagingFolder: tmpdir() }) },
    EntryRows,
    Exporter,
    Importer,
    ImportRepository,
    RowWriter,
  ],
})
export class SpreadsheetsModule {}
