import { NotFoundException } from '@nestjs/common';
import type { Json, RelationField } from '../content-types/content-type.model.js';
import { hasRole } from '../platform/context/roles.js';
import type { CallerContext } from '../platform/context/caller-context.js';

export const STATUSES = ['published', 'draft'] as const;

export type Status = (typeof STATUSES)[number];

/** Values by field name. A map, since a field may be called `constructor`. */
export type Values = Map<string, Json>;

/** The ids that relation fields point to, in order. */
export type Links = Map<RelationField, string[]>;

/** An entry without its relations, which are kept apart. */
export interface Entry {
  id: string;
  status: Status;
  /** Counts the updates that kept a revision. */
  version: number;
  values: Values;
  createdAt: string;
  updatedAt: string;
}

/** What a request sets. Whatever it doesn't name stays as it is. */
export interface EntryInput {
  /** Undefined takes the member out of the entry. */
  values: Map<string, Json | undefined>;
  links: Links;
  status?: Status;
}

/** The most entries that one `many_to_many` field points to. */
export const MAX_LINKS = 1000;

export function visibleStates(context: CallerContext): readonly Status[] {
  return hasRole(context, 'editor') ? STATUSES : ['published'];
}

export function withChanges(values: Values, changes: EntryInput['values']): Values {
  const changed = new Map(values);
  for (const [name, value] of changes) {
    if (value === undefined) changed.delete(name);
    else changed.set(name, value);
  }
  return changed;
}

export function orNotFound(entry: Entry | undefined): Entry {
  if (!entry) throw new NotFoundException('entry not found');
  return entry;
}
