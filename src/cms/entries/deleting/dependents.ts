import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { STATUSES, orNotFound } from '../entry.model.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { IncomingLinks } from '../storage/incoming-links.js';
import { countByType, planDeletion, withTypes } from './deletion-plan.js';
import type { DependentDto } from './deletion.dto.js';

/** Counts what a delete would come to, by the plan that the delete itself follows. */
@Injectable()
export class Dependents {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly links: IncomingLinks,
  ) {}

  async count(context: CallerContext, typeName: string, id: string): Promise<DependentDto[]> {
    const type = await this.catalog.get(context, typeName);
    orNotFound(await this.entries.find(type, id, STATUSES));
    const types = new Map((await this.types.list(context.tenantId)).map((one) => [one.name, one]));
    const plan = await this.database.scan(() =>
      planDeletion(type, id, async (ids) => withTypes(await this.links.sourcesOf(ids), types)),
    );
    const deleted = countByType(plan.deleted.slice(1));
    const unlinked = countByType(plan.unlinked);
    const restricted = countByType(plan.restricted);
    return [...new Set([...deleted.keys(), ...unlinked.keys(), ...restricted.keys()])]
      .filter((name) => mayUseSchema(context, name))
      .sort()
      .map((name) => ({
        schema_name: name,
        deleted: deleted.get(name) ?? 0,
        unlinked: unlinked.get(name) ?? 0,
        restricted: restricted.get(name) ?? 0,
      }));
  }
}
