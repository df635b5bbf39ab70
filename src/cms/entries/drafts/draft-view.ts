import { isBelongsTo, type Field } from '../../content-types/content-type.model.js';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import type { Links } from '../entry.model.js';
import { withMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import type { HeldEntry } from '../writing/entry-locks.js';
import { toInput } from './draft-changes.js';
import type { Draft } from './draft.repository.js';
import type { DraftDto } from './drafts.dto.js';

/** A draft as it is answered. A `many_to_many` that is about to be populated is left out of `data`. */
export function toDraftDto(
  context: CallerContext,
  { type, entry }: HeldEntry,
  present: Links,
  draft: Draft,
  populated: Field[] = [],
): DraftDto {
  const { values, links } = toInput(type, draft);
  const changed_fields = [...values.keys(), ...[...links.keys()].map(({ name }) => name)];
  for (const [field, ids] of links) {
    if (isBelongsTo(field) || populated.includes(field)) continue;
    if (mayUseSchema(context, field.relation_to)) values.set(field.name, JSON.stringify(ids));
  }
  const drafted = { ...entry, data: withMembers(entry.data, values), updatedAt: draft.updatedAt };
  const answer = toEntryDto(type, drafted, new Map([...present, ...links]));
  return Object.assign(answer, {
    changed_fields,
    author_id: draft.author.userId,
    author: draft.author.name,
  });
}
