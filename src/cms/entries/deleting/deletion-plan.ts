import type { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import {
  hasNestedRelations,
  isRelation,
  nestedRelationsOf,
} from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { Links } from '../entry.model.js';
import { findRelation } from '../input/query.js';
import { inBatches } from '../storage/batches.js';
import type { Linked } from './deletion.repository.js';

/** Entries of one type, few enough for one statement. */
export interface Group {
  type: ContentType;
  ids: string[];
}

/** Any number of entries at one end of a field's links. */
export type LinkedGroup = Group & Omit<Linked, 'typeName'>;

/** Everything that deleting one entry does. */
export interface DeletionPlan {
  /** The entry itself comes first. Whatever requires an entry that goes to the bin goes there too. */
  deleted: (Group & { toBin: boolean })[];
  /** The ids of all in `deleted`. */
  deletedIds: ReadonlySet<string>;
  /** These entries stay, and lose a link. */
  unlinked: Group[];
  /** These entries would stay, and forbid the delete: by `on_delete`, or from inside a component. */
  restricted: (Group & Pick<Linked, 'isNested'>)[];
}

/**
 * The types whose other writers a transaction has locked out. A cascade and a writer would lock the
 * same rows in opposite orders, so a cascade locks every type that it can reach before any row.
 */
export class LockedTypes {
  private readonly types = new Map<string, ContentType | undefined>();

  constructor(
    private readonly repository: ContentTypeRepository,
    private readonly tenantId: string,
  ) {}

  get haveNestedRelations(): boolean {
    return [...this.types.values()].some((type) => type && hasNestedRelations(type));
  }

  async lock(names: string[]): Promise<void> {
    for (const name of [...new Set(names)].sort()) {
      await this.repository.lockOutWriters(this.tenantId, name);
      this.types.set(name, await this.repository.find(this.tenantId, name));
    }
  }

  lockReachOf(names: string[], all: ContentType[]): Promise<void> {
    return this.lock(typesInReach(names, all));
  }

  /** A removed field keeps its links, so `find` may lead to a type that isn't locked yet. */
  async resolve(find: () => Promise<Linked[]>): Promise<LinkedGroup[]> {
    for (;;) {
      const linked = await find();
      const unlocked = linked.map(({ typeName }) => typeName).filter((n) => !this.types.has(n));
      if (unlocked.length === 0) return withTypes(linked, this.types);
      await this.lock(unlocked);
    }
  }
}

export function withTypes(
  linked: Linked[],
  types: ReadonlyMap<string, ContentType | undefined>,
): LinkedGroup[] {
  return linked.flatMap(({ typeName, ...rest }) => {
    const type = types.get(typeName);
    return type ? [{ type, ...rest }] : [];
  });
}

export const isRequired = (sources: LinkedGroup): boolean =>
  findRelation(sources.type, sources.field)?.required === true;

/** Follows the links to an entry, and to every entry that requires it. It changes nothing. */
export async function planDeletion(
  type: ContentType,
  id: string,
  sourcesOf: (ids: string[]) => Promise<LinkedGroup[]>,
): Promise<DeletionPlan> {
  const deleted = [{ type, ids: [id], toBin: type.with_soft_delete }];
  const deletedIds = new Set([id]);
  const unlinked: Group[] = [];
  const restricted: LinkedGroup[] = [];
  for (const group of deleted) {
    for (const sources of await sourcesOf(group.ids)) {
      const field = findRelation(sources.type, sources.field);
      const toBin = group.toBin || sources.type.with_soft_delete;
      if (sources.isNested) restricted.push(sources);
      else if (!field?.required) unlinked.push(sources);
      else if (field.on_delete === 'restrict') restricted.push(sources);
      else deleted.push(...takeNew([sources], deletedIds).map((some) => ({ ...some, toBin })));
    }
  }
  // Only at the end is it known which of the others are deleted anyway, by another path.
  const seen = new Set(deletedIds);
  return {
    deleted,
    deletedIds,
    restricted: takeNew(restricted, seen),
    unlinked: takeNew(unlinked, seen),
  };
}

/** The entries that are not yet in `seen`, to which they are added. */
export function takeNew<G extends Group>(groups: G[], seen: Set<string>): G[] {
  return groups.flatMap((group) => {
    const fresh = group.ids.filter((id) => !seen.has(id));
    for (const id of fresh) seen.add(id);
    return [...inBatches(fresh)].map((ids) => ({ ...group, ids }));
  });
}

/** How many entries of each type these groups hold, by the type's name. */
export function countByType(groups: Group[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { type, ids } of groups)
    counts.set(type.name, (counts.get(type.name) ?? 0) + ids.length);
  return counts;
}

/** These types, and those whose entries can be deleted, lose a link or forbid it when one of theirs goes. */
export function typesInReach(names: string[], all: ContentType[]): string[] {
  const deleted = new Set(names);
  const reached = new Set(names);
  for (const target of deleted) {
    for (const type of all) {
      const { name, fields } = type;
      if (nestedRelationsOf(type).some((field) => field.relation_to === target)) reached.add(name);
      const pointing = fields.filter(isRelation).filter((field) => field.relation_to === target);
      if (pointing.length > 0) reached.add(name);
      if (pointing.some(({ required }) => required)) deleted.add(name);
    }
  }
  return [...reached];
}

/** This type, and those whose entries one of its own can require, directly or not. */
export function typesRequiredBy(typeName: string, all: ContentType[]): string[] {
  const names = new Set([typeName]);
  for (const name of names) {
    const relations = all.find((type) => type.name === name)?.fields.filter(isRelation) ?? [];
    for (const field of relations) if (field.required) names.add(field.relation_to);
  }
  return [...names];
}

export const withoutTargets = (links: Links, targets: ReadonlySet<string>): Links =>
  new Map([...links].map(([field, ids]) => [field, ids.filter((id) => !targets.has(id))]));
