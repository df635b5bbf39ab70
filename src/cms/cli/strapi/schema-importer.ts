import { HttpException, Injectable } from '@nestjs/common';
import type { Field } from '../../content-types/content-type.model.js';
import type { Proposal } from '../../content-types/definition/definition-change.js';
import { readComponent, readType } from '../../content-types/definition/definition.pipe.js';
import { named, type Schema } from '../../content-types/definition/schema-plan.js';
import { canonicalLocale } from '../../content-types/locales/locale-settings.js';
import { isLocalized } from '../../content-types/locales/localized-types.js';
import { LocalesService } from '../../content-types/locales/locales.service.js';
import { SchemaWriter } from '../../content-types/schema-writer.js';
import { EntryRepository } from '../../entries/storage/entry.repository.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import type { Plan, Shape } from './plan.js';

const ADVICE = 'Import into another tenant with --tenant.';

/** Defines an import's locales, components and types: all of them, or none. */
@Injectable()
export class SchemaImporter {
  constructor(
    private readonly database: Database,
    private readonly writer: SchemaWriter,
    private readonly locales: LocalesService,
    private readonly entries: EntryRepository,
  ) {}

  async import(context: CallerContext, plan: Plan, isDryRun: boolean): Promise<void> {
    const define = async (): Promise<void> => {
      await this.writer.holding(context, (schema) => this.addLocales(context, plan, schema));
      const schema = await this.writer.read(context.tenantId);
      const types = await proposalsFor(plan, plan.types, schema.types, readType);
      const components = await proposalsFor(
        plan,
        plan.components,
        schema.components,
        readComponent,
      );
      for (const shape of plan.types) await this.assertRoom(plan, shape, schema);
      await this.writer.change(context, { types, components });
    };
    const write = (): Promise<void> => this.database.transaction(define, { slow: true });
    await (isDryRun ? this.database.rollingBack(write) : write()).catch((error: unknown) => {
      if (!(error instanceof HttpException)) throw error;
      throw new Error(`The types can't be defined, and nothing has changed: ${reasonOf(error)}`);
    });
  }

  private async addLocales(context: CallerContext, plan: Plan, schema: Schema): Promise<void> {
    const { locales, defaultLocale } = plan.documents;
    const present = await this.locales.get(context);
    const isSameDefault = present.default_locale === canonicalLocale(defaultLocale);
    if (!isSameDefault && schema.types.some(isLocalized)) {
      throw new Error(
        `The tenant's default locale is ${present.default_locale}, and Strapi's is ${defaultLocale}. ${ADVICE}`,
      );
    }
    // Settings that nobody has saved name a locale that nobody has chosen.
    const kept = present.version > 1 ? present.enabled_locales : [];
    const settings = { default_locale: defaultLocale, enabled_locales: [...kept, ...locales] };
    await this.locales.set(context, settings);
  }

  private async assertRoom({ documents }: Plan, shape: Shape, schema: Schema): Promise<void> {
    const type = named(schema.types, shape.name);
    if (!type?.single) return;
    const imported = documents.of(shape.model).map(({ id }) => id);
    if (new Set([...imported, ...(await this.entries.firstTwoIds(type))]).size <= 1) return;
    throw new Error(`The single type ${type.name} has an entry already. ${ADVICE}`);
  }
}

/** Leaves out what an earlier run has defined, and refuses another definition of the same name. */
async function proposalsFor(
  plan: Plan,
  shapes: Shape[],
  existing: { name: string; fields: Field[]; with_draft_publish?: boolean }[],
  read: (definition: unknown) => Promise<Proposal>,
): Promise<Proposal[]> {
  const proposals: Proposal[] = [];
  for (const shape of shapes) {
    const prefix = `${shape.name}.`;
    const proposal = await read(plan.definitionOf(shape)).catch((error: unknown) => {
      throw new Error(`${shape.model.uid} can't be defined: ${reasonOf(error as HttpException)}`);
    });
    const present = named(existing, shape.name);
    if (!present) {
      proposals.push({ ...proposal, prefix });
      continue;
    }
    const kindOf = (field?: Field): string => `${field?.field_type} ${field?.localized === true}`;
    const other = proposal.fields.find((field) => {
      const here = named(present.fields, field.name);
      // A field that is not private would show readers what Strapi hid.
      return kindOf(field) !== kindOf(here) || (field.private && !here?.private);
    });
    // A type without drafts would publish Strapi's.
    const lacksDrafts = proposal.with_draft_publish && !present.with_draft_publish;
    if (other || lacksDrafts) {
      throw new Error(
        `${shape.name} exists, and differs in ${other?.name ?? 'with_draft_publish'}. ${ADVICE}`,
      );
    }
  }
  return proposals;
}
