import { Module, type INestApplication, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CacheModule } from '../../cache/cache.module.js';
import { Invalidator } from '../../cache/invalidator.js';
import { CatalogModule } from '../../content-types/catalog/catalog.module.js';
import { ContentTypesModule } from '../../content-types/content-types.module.js';
import { EntriesModule } from '../../entries/entries.module.js';
import { MediaModule } from '../../media/media.module.js';
import { systemIn, type CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { progressPrinter } from '../../platform/logging/progress.js';
import { TenantsRepository } from '../../tenants/tenants.repository.js';
import type { StrapiImport } from '../command-line.js';
import { readExport, type StrapiExport } from './archive.js';
import { Documents } from './documents.js';
import { EntryImporter } from './entry-importer.js';
import { FileImporter, filesIn } from './file-importer.js';
import { loosenRules } from './loosening.js';
import { Plan } from './plan.js';
import { describePlan, expectedCounts, spellCounts } from './report.js';
import { SchemaImporter } from './schema-importer.js';
import { Values } from './values.js';

@Module({
  imports: [CatalogModule, EntriesModule, ContentTypesModule, MediaModule, CacheModule],
  providers: [SchemaImporter, FileImporter, EntryImporter],
})
class StrapiImportModule {}

/** Imports an export of Strapi 5 into the database that the server uses. */
export async function importStrapi(task: StrapiImport, server: Type): Promise<string> {
  const exported = await readExport(task.archive, progressPrinter('Reading'));
  @Module({ imports: [server, StrapiImportModule] })
  class RootModule {}
  // The application is never started, so no timer runs here, and no webhook hears of each entry.
  const app = await NestFactory.create(RootModule, { logger: false, abortOnError: false });
  try {
    app.get(Invalidator).onModuleInit();
    const tenant = await app.get(TenantsRepository).find(task.tenant);
    if (!tenant)
      throw new Error(
        `There is no tenant ${task.tenant}. Set the server up first, or name another with --tenant.`,
      );
    return await run(app, systemIn(tenant.id), exported, task);
  } finally {
    await app.get(Database).close();
  }
}

async function run(
  app: INestApplication,
  context: CallerContext,
  exported: StrapiExport,
  { archive, allPublic, isDryRun }: StrapiImport,
): Promise<string> {
  const documents = new Documents(exported, context.tenantId);
  const plan = new Plan(documents);
  const fileRows = filesIn(exported);
  const standIns = new Map(fileRows.map(({ id }) => [id, String(id)]));
  await loosenRules(plan, new Values(plan, { ids: standIns, urls: new Map() }));
  console.log(describePlan(plan, allPublic));

  await app.get(SchemaImporter).import(context, plan, isDryRun);
  if (isDryRun) return 'This was a dry run: nothing has changed.';
  const report = (problem: string): void => console.error(problem);
  const files = await app
    .get(FileImporter)
    .import(context, fileRows, { archive, allPublic, report });

  const entries = app.get(EntryImporter);
  for (const shape of plan.types) await entries.addStubs(context, shape, documents.of(shape.model));
  const values = new Values(plan, files);
  for (const shape of plan.types) {
    const all = documents.of(shape.model);
    const progress = progressPrinter(`Entries of ${shape.name}`);
    let done = 0;
    for await (const count of entries.fill(context, shape, all, values, report)) {
      progress(`${(done += count)} of ${all.length}`);
    }
  }

  const compared: [name: string, there: string, here: string][] = [];
  for (const shape of plan.types) {
    const stored = await entries.count(documents.of(shape.model));
    compared.push([shape.name, spellCounts(expectedCounts(plan, shape)), spellCounts(stored)]);
  }
  compared.push(['files', String(fileRows.length), String(files.ids.size)]);
  const lines = compared.map(([name, there, here]) =>
    there === here ? `  ${name}: ${here}` : `  ${name}: ${here}, but the archive has ${there}`,
  );
  if (compared.every(([, there, here]) => there === here)) {
    return ['Imported. The counts are those of the archive:', ...lines].join('\n');
  }
  throw new Error(['The counts differ from those of the archive:', ...lines].join('\n'));
}
