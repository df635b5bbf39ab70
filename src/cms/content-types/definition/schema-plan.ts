import { randomUUID } from 'node:crypto';
import { HttpException, HttpStatus, PreconditionFailedException } from '@nestjs/common';
import { newId, now } from '../../platform/database/tables.js';
import { assertVersion } from '../../platform/http/versions.js';
import { componentsIn, isInverse, linkComponents, linkFields } from '../content-type.model.js';
import type { ContentType, Field, SavedComponent } from '../content-type.model.js';
import type { LocaleSettings } from '../locales/locale-settings.js';
import { resolveFields, resolveSettings } from './definition-change.js';
import type { FieldsChange, Former, Proposal, Renaming } from './definition-change.js';

/** All of a tenant's definitions. */
export interface Schema {
  types: ContentType[];
  components: SavedComponent[];
  locales: LocaleSettings;
}

/** Definitions to create or change, and the names of those to delete. */
export interface SchemaChange {
  types?: Proposal[];
  components?: Proposal[];
  removedTypes?: string[];
  removedComponents?: string[];
  /** New settings for every type to hold. `LocalesService` stores the tenant's own. */
  locales?: LocaleSettings;
  /** Without it, a change that would erase translations is refused. */
  discardTranslations?: boolean;
}

export interface Planned<Saved> {
  before?: Saved;
  after: Saved;
  renaming?: Renaming;
  /** Absent for a type that only follows a change of the locales, of its components or of a `via` relation. */
  proposal?: Proposal;
}

export interface SchemaPlan {
  after: Schema;
  /** Only those that change, by name. */
  types: Planned<ContentType>[];
  components: Planned<SavedComponent>[];
}

type Named = { name: string };

export const named = <T extends Named>(all: readonly T[], name: string): T | undefined =>
  all.find((each) => each.name === name);

/** Works out the definitions after a change. It neither checks them nor stores them. */
export function planSchema(tenantId: string, before: Schema, change: SchemaChange): SchemaPlan {
  const components = (change.components ?? []).map((proposal) =>
    planComponent(tenantId, proposal, named(before.components, proposal.name)),
  );
  const linked = linkComponents(merged(before.components, components, change.removedComponents));
  for (const planned of components) planned.after = linked.get(planned.after.name) ?? planned.after;

  const proposed = (change.types ?? []).map((proposal) =>
    planType(tenantId, proposal, named(before.types, proposal.name)),
  );
  const locales = change.locales ?? before.locales;
  const changed = new Set(components.map(({ after }) => after.name));
  const types = merged(before.types, proposed, change.removedTypes).flatMap((type) => {
    const planned = proposed.find(({ after }) => after === type);
    const fields = type.fields.map((field) => followVia(field, proposed, planned !== undefined));
    const follows = fields.some((field, at) => field !== type.fields[at]);
    const usesChanged = componentsIn(fields).some(({ name }) => changed.has(name));
    if (!planned && !follows && !usesChanged && !change.locales) return [];
    const next = !planned && follows ? nextVersion(tenantId, type) : undefined;
    const after = {
      ...type,
      ...next,
      fields: linkFields(fields, linked),
      locales,
      stamp: randomUUID(),
    };
    return [planned ? { ...planned, after } : { before: type, after }];
  });
  const after = {
    types: merged(before.types, types, change.removedTypes),
    components: [...linked.values()],
    locales,
  };
  return { after, types, components };
}

function merged<T extends Named>(all: T[], planned: Planned<T>[], removed: string[] = []): T[] {
  const changed = planned.map(({ after }) => after);
  const byName = new Map([...all, ...changed].map((each) => [each.name, each]));
  for (const name of removed) byName.delete(name);
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function planType(
  tenantId: string,
  proposal: Proposal,
  before?: ContentType,
): Planned<ContentType> {
  const { renaming, ...resolved } = resolveExpected('content type', proposal, before);
  const settings = resolveSettings(proposal, before);
  const after = { ...settings, ...resolved, ...nextVersion(tenantId, before), stamp: '' };
  return { before, after, renaming, proposal };
}

function planComponent(
  tenantId: string,
  proposal: Proposal,
  before?: SavedComponent,
): Planned<SavedComponent> {
  const { renaming, fields, formerPrivateNames } = resolveExpected('component', proposal, before);
  const held = before ? [...before.formerNames, ...before.fields.map(({ name }) => name)] : [];
  const after = {
    name: proposal.name,
    display_name: proposal.display_name ?? before?.display_name ?? proposal.name,
    fields,
    formerNames: held
      .map((name) => renaming?.moves.get(name) ?? name)
      .filter((name) => !named(fields, name)),
    formerPrivateNames,
    ...nextVersion(tenantId, before),
  };
  return { before, after, renaming, proposal };
}

function resolveExpected(kind: string, proposal: Proposal, before?: Former): FieldsChange {
  const { expected, renamedFrom } = proposal;
  if (expected) assertVersion(expected.versions, before?.version, kind);
  if (before && expected?.mustBeNew) {
    throw new PreconditionFailedException(`the ${kind} ${before.name} exists already`);
  }
  const change = resolveFields(proposal, before);
  // Fields that trade names by their `id` stay put when that is sent again.
  const isStated = change.renaming?.renames.some(({ to }) => renamedFrom.has(to.name));
  if (change.renaming?.isSwap && isStated && !Array.isArray(expected?.versions)) {
    const advice = expected ? `send If-Match with the ${kind}'s version` : 'give each its id';
    const message = `${proposal.prefix ?? ''}fields that swap names would swap back if this were sent twice: ${advice}`;
    throw new HttpException(message, HttpStatus.PRECONDITION_REQUIRED);
  }
  return change;
}

type Version = Pick<ContentType, 'id' | 'tenantId' | 'version' | 'createdAt' | 'updatedAt'>;

function nextVersion(tenantId: string, before: Version | undefined): Version {
  const time = now();
  return {
    id: before?.id ?? newId(),
    tenantId,
    version: (before?.version ?? 0) + 1,
    createdAt: before?.createdAt ?? time,
    updatedAt: time,
  };
}

/** `via` follows its relation's rename, unless it was sent with a name that the target has. */
function followVia(field: Field, proposed: Planned<ContentType>[], wasSent: boolean): Field {
  if (!isInverse(field)) return field;
  const target = proposed.find(({ after }) => after.name === field.relation_to);
  const rename = target?.renaming?.renames.find(({ from }) => from.name === field.via);
  if (!target || !rename || (wasSent && named(target.after.fields, field.via))) return field;
  return { ...field, via: rename.to.name };
}
