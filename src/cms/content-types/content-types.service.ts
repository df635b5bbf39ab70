import { randomUUID } from 'node:crypto';
import {
  ConflictException,
  HttpException,
  HttpStatus,
  Injectable,
  PreconditionFailedException,
} from '@nestjs/common';
import { isMasked, visibleEntries, writeMask } from '../entries/entry-access.js';
import { STATUSES } from '../entries/entry.model.js';
import { EntryRepository } from '../entries/storage/entry.repository.js';
import { EntryMigrator } from '../entries/type-changes/entry-migrator.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { mayUseSchema, rightsOf } from '../platform/context/rights.js';
import { Database } from '../platform/database/database.js';
import { newId, now } from '../platform/database/tables.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { assertVersion, type ExpectedVersions } from '../platform/http/versions.js';
import { Catalog } from './catalog/catalog.js';
import { ContentTypeRepository } from './catalog/content-type.repository.js';
import { isRelation } from './content-type.model.js';
import type { ContentType, Definition, Rename } from './content-type.model.js';
import { resolveChange, type Proposal } from './definition/definition-change.js';
import { Problems } from './values/problems.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'schema.create': { type: ContentType };
    'schema.update': { before: ContentType; type: ContentType; renames: readonly Rename[] };
    'schema.delete': { type: ContentType };
  }
}

/** A change, a cascade and the list of types each read all of a tenant's definitions. */
const MAX_DEFINITIONS_MIB = 8;

/** The request's `If-Match` and `If-None-Match`. */
export interface Preconditions {
  versions: ExpectedVersions;
  mustBeNew: boolean;
}

@Injectable()
export class ContentTypesService {
  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly migrator: EntryMigrator,
    private readonly events: WriteEvents,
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
  define(
    context: CallerContext,
    proposal: Proposal,
    expected: Preconditions,
  ): Promise<ContentType> {
    return this.changing(context, proposal.name, async (all) => {
      const before = all.find(({ name }) => name === proposal.name);
      assertVersion(expected.versions, before?.version, 'content type');
      if (before && expected.mustBeNew) {
        throw new PreconditionFailedException(`the content type ${before.name} exists already`);
      }
      const { definition, renaming, formerPrivateNames } = resolveChange(proposal, before);
      if (renaming?.isSwap && !Array.isArray(expected.versions)) {
        const message = `fields that swap names would swap back if this were sent twice: send If-Match with the type's version`;
        throw new HttpException(message, HttpStatus.PRECONDITION_REQUIRED);
      }
      assertTargetsExist(definition, all);
      assertFitsTenant(definition, all);
      const time = now();
      const type: ContentType = {
        ...definition,
        id: before?.id ?? newId(),
        tenantId: context.tenantId,
        version: (before?.version ?? 0) + 1,
        formerPrivateNames,
        stamp: randomUUID(),
        createdAt: before?.createdAt ?? time,
        updatedAt: time,
      };
      if (before) await this.migrator.migrate(before, type, renaming);
      await this.types.save(type);
      const write = { actor: context, ids: [type.name], type };
      await this.events.emit(
        before
          ? { action: 'schema.update', ...write, before, renames: renaming?.renames ?? [] }
          : { action: 'schema.create', ...write },
      );
      this.catalog.invalidate(type);
      return type;
    });
  }

  async delete(context: CallerContext, name: string, expected: ExpectedVersions): Promise<void> {
    await this.catalog.get(context, name);
    await this.changing(context, name, async (all) => {
      const type = await this.catalog.get(context, name);
      assertVersion(expected, type.version, 'content type');
      if (await this.entries.exist(type, STATUSES)) {
        throw new ConflictException(`the content type ${name} still has entries`);
      }
      if (await this.entries.exist(type, ['deleted'])) {
        throw new ConflictException(
          `the content type ${name} still has entries in the bin: empty the bin first`,
        );
      }
      assertNotPointedTo(type, all);
      await this.types.delete(type);
      await this.events.emit({ action: 'schema.delete', actor: context, ids: [name], type });
      this.catalog.invalidate(type);
    });
  }

  /** Runs `work` while neither the tenant's types nor this type's entries can change under it. */
  private changing<T>(
    { tenantId }: CallerContext,
    name: string,
    work: (all: ContentType[]) => Promise<T>,
  ): Promise<T> {
    const locked = async (): Promise<T> => {
      await this.types.lockForChange(tenantId, name);
      return work(await this.types.list(tenantId));
    };
    return this.database.transaction(locked, { slow: true });
  }
}

/** The type as the caller is told of it. A masked field's default or rules could be the secret. */
function withoutMasked(context: CallerContext, type: ContentType): ContentType {
  const mask = rightsOf(context, type.name, 'own').actions.get('read') ?? writeMask(context, type);
  return { ...type, fields: type.fields.filter(({ name }) => !isMasked(type, mask, name)) };
}

function assertTargetsExist(definition: Definition, all: ContentType[]): void {
  const names = [definition, ...all].map(({ name }) => name);
  const problems = new Problems();
  definition.fields.forEach((field, at) => {
    if (isRelation(field) && !names.includes(field.relation_to)) {
      const reason = `names ${field.relation_to}, which is not a content type`;
      problems.add(`fields.${at}.relation_to`, 'not_found', reason);
    }
  });
  problems.throwIfAny();
}

/** A change that doesn't add to the total always fits. */
function assertFitsTenant(definition: Definition, all: ContentType[]): void {
  const bytesOf = (types: Definition[]): number =>
    types.reduce((sum, { fields }) => sum + Buffer.byteLength(JSON.stringify(fields)), 0);
  const growth = bytesOf([definition]) - bytesOf(all.filter((t) => t.name === definition.name));
  if (growth <= 0 || bytesOf(all) + growth <= MAX_DEFINITIONS_MIB * 2 ** 20) return;
  const message = `fields would take the tenant's definitions over ${MAX_DEFINITIONS_MIB} MiB in all`;
  throw ValidationFailed.of('fields', 'too_long', message);
}

function assertNotPointedTo(type: ContentType, all: ContentType[]): void {
  for (const other of all.filter(({ id }) => id !== type.id)) {
    const field = other.fields.filter(isRelation).find((f) => f.relation_to === type.name);
    if (field) {
      throw new ConflictException(
        `the relation ${other.name}.${field.name} points to ${type.name}`,
      );
    }
  }
}
