import { Injectable } from '@nestjs/common';
import { isMasked, visibleEntries, writeMask } from '../entries/entry-access.js';
import { EntryRepository } from '../entries/storage/entry.repository.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { mayUseSchema, rightsOf } from '../platform/context/rights.js';
import { assertVersion, type ExpectedVersions } from '../platform/http/versions.js';
import { Catalog } from './catalog/catalog.js';
import { ContentTypeRepository } from './catalog/content-type.repository.js';
import type { ContentType } from './content-type.model.js';
import type { Proposal } from './definition/definition-change.js';
import { named } from './definition/schema-plan.js';
import { SchemaWriter } from './schema-writer.js';

@Injectable()
export class ContentTypesService {
  constructor(
    private readonly types: ContentTypeRepository,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly writer: SchemaWriter,
  ) {}

  async list(context: CallerContext): Promise<ContentType[]> {
    const all = await this.types.list(context.tenantId);
    const usable = all.filter(({ name }) => mayUseSchema(context, name));
    return usable.map((type) => withoutMasked(context, type));
  }

  async get(context: CallerContext, name: string): Promise<ContentType> {
    return withoutMasked(context, await this.catalog.get(context, name));
  }

  async countEntries(context: CallerContext, name: string): Promise<number> {
    const type = await this.catalog.get(context, name);
    return this.entries.count(type, visibleEntries(context, type));
  }

  /** Creates the type, or changes it if its entries can meet the change. */
  async define(
    context: CallerContext,
    proposal: Proposal,
    discardTranslations = false,
  ): Promise<ContentType> {
    const { types } = await this.writer.change(context, { types: [proposal], discardTranslations });
    return named(types, proposal.name) as ContentType;
  }

  async delete(context: CallerContext, name: string, expected: ExpectedVersions): Promise<void> {
    await this.catalog.get(context, name);
    await this.writer.holding(context, async (schema) => {
      assertVersion(expected, (await this.catalog.get(context, name)).version, 'content type');
      return this.writer.changeHeld(context, schema, { removedTypes: [name] });
    });
  }
}

/** The type as the caller is told of it. A masked field's default or rules could be the secret. */
function withoutMasked(context: CallerContext, type: ContentType): ContentType {
  const mask = rightsOf(context, type.name, 'own').actions.get('read') ?? writeMask(context, type);
  return { ...type, fields: type.fields.filter(({ name }) => !isMasked(type, mask, name)) };
}
