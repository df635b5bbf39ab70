import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import { findRelation } from '../input/query.js';
import { inBatches } from '../storage/batches.js';
import type { Sources } from '../storage/incoming-links.js';

/** Entries of one type, few enough for one statement. */
export interface Group {
  type: ContentType;
  ids: string[];
}

/** All that deleting one entry comes to. */
export interface DeletionPlan {
  /** The entry itself comes first. */
  deleted: Group[];
  /** The ids of all in `deleted`. */
  doomed: ReadonlySet<string>;
  /** They stay, and lose a link. */
  unlinked: Group[];
  /** They would stay, and their `on_delete` forbids it. */
  restricted: Group[];
}

export type TypedSources = Sources & { type: ContentType };

export function withTypes(
  sources: Sources[],
  types: ReadonlyMap<string, ContentType | undefined>,
): TypedSources[] {
  return sources.flatMap((some) => {
    const type = types.get(some.typeName);
    return type ? [{ ...some, type }] : [];
  });
}

/** Follows the links to an entry, and to all that can't do without it. It changes nothing. */
export async function planDeletion(
  type: ContentType,
  id: string,
  sourcesOf: (ids: string[]) => Promise<TypedSources[]>,
): Promise<DeletionPlan> {
  const deleted: Group[] = [{ type, ids: [id] }];
  const doomed = new Set([id]);
  const unlinked: Group[] = [];
  const restricted: Group[] = [];
  for (const group of deleted) {
    for (const sources of await sourcesOf(group.ids)) {
      const field = findRelation(sources.type, sources.field);
      if (!field?.required) unlinked.push(sources);
      else if (field.on_delete === 'restrict') restricted.push(sources);
      else deleted.push(...takeNew([sources], doomed));
    }
  }
  // Only now is it known which of the others go anyway, by another path.
  const seen = new Set(doomed);
  return {
    deleted,
    doomed,
    restricted: takeNew(restricted, seen),
    unlinked: takeNew(unlinked, seen),
  };
}

/** The entries that are not yet in `seen`, to which they are added. */
function takeNew(groups: Group[], seen: Set<string>): Group[] {
  return groups.flatMap(({ type, ids: all }) => {
    const fresh = all.filter((id) => !seen.has(id));
    for (const id of fresh) seen.add(id);
    return [...inBatches(fresh)].map((ids) => ({ type, ids }));
  });
}

/** How many entries of each type these groups hold, by the type's name. */
export function countByType(groups: Group[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { type, ids } of groups)
    counts.set(type.name, (counts.get(type.name) ?? 0) + ids.length);
  return counts;
}

/** The types whose entries can be deleted, or lose a link, when one of this type goes. */
export function typesInReach(typeName: string, all: ContentType[]): Set<string> {
  const deleted = new Set([typeName]);
  const reached = new Set<string>();
  for (const target of deleted) {
    for (const { name, fields } of all) {
      const pointing = fields.filter(isRelation).filter((field) => field.relation_to === target);
      if (pointing.length > 0) reached.add(name);
      if (pointing.some(({ required }) => required)) deleted.add(name);
    }
  }
  return reached;
}
