import { isDeepStrictEqual } from 'node:util';
import { STATUS, findField, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Entry, EntryInput, Links } from '../entry.model.js';
import { splitMembers } from '../json/members.js';
import type { Draft } from './draft.repository.js';

export type DraftChanges = Pick<Draft, 'values' | 'links'>;

export function assertHasDrafts(type: ContentType): void {
  if (type.with_draft_publish) return;
  const message = `${STATUS} can't be changed: ${type.name} is not defined with_draft_publish`;
  throw ValidationFailed.of(STATUS, 'not_allowed', message);
}

/** A draft as an update of its entry. Its values have yet to be held to the type's present rules. */
export function toInput(type: ContentType, draft: DraftChanges | undefined): EntryInput {
  const input: EntryInput = { values: new Map(), links: new Map() };
  for (const [name, json] of draft?.values ?? []) {
    const field = findField(type, name);
    // The value of a field that was removed is kept, as in the entry itself, or erased by null.
    if (!field) input.values.set(name, json === 'null' ? undefined : json);
    else if (!isRelation(field)) input.values.set(name, json);
  }
  for (const field of type.fields.filter(isRelation)) {
    const ids = draft?.links.get(field.name);
    if (ids) input.links.set(field, field.relation_type === 'belongs_to' ? ids.slice(0, 1) : ids);
  }
  return input;
}

/** The draft with more changes, less those that say what the entry says already. */
export function withChanges(
  draft: DraftChanges | undefined,
  input: EntryInput,
  live: { entry: Entry; links: Links },
): DraftChanges {
  const values = new Map(draft?.values);
  const links = new Map(draft?.links);
  const liveValues = splitMembers(live.entry.data);
  for (const [name, json = 'null'] of input.values) {
    if (json === (liveValues.get(name) ?? 'null')) values.delete(name);
    else values.set(name, json);
  }
  for (const [field, ids] of input.links) {
    if (isDeepStrictEqual(ids, live.links.get(field))) links.delete(field.name);
    else links.set(field.name, ids);
  }
  return { values, links };
}
