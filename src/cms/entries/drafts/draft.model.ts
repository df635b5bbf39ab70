import { isDeepStrictEqual } from 'node:util';
import {
  STATUS,
  findField,
  isBelongsTo,
  isRelation,
  isValueField,
} from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import {
  isTranslatedName,
  splitName,
  storedType,
} from '../../content-types/locales/localized-types.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { mayRead } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Author, Entry, EntryInput, HeldEntry, Links, LinksByName } from '../entry.model.js';
import { splitMembers, withMembers, type Members } from '../json/members.js';
import { draftedLinksIn } from '../locales/fallback.js';
import { withDraftEnded } from '../locales/translating.js';
import { toEntryDto, visibleMembers } from '../reading/entry-view.js';
import type { DraftDto } from './drafts.dto.js';

/** Only what differs from the entry, so that publishing undoes no change to another field. */
export interface Draft {
  values: Members;
  /** Nothing keeps these targets from being deleted. */
  links: LinksByName;
  /** Who saved it last. */
  author: Author;
  updatedAt: string;
}

type DraftChanges = Pick<Draft, 'values' | 'links'>;

export function assertHasDrafts(type: ContentType): void {
  if (type.with_draft_publish) return;
  const message = `${STATUS} can't be changed: ${type.name} is not defined with_draft_publish`;
  throw ValidationFailed.of(STATUS, 'not_allowed', message);
}

/** A draft as an update of its entry. Its values have yet to be held to the type's present rules. */
export function toInput(given: ContentType, draft: DraftChanges | undefined): EntryInput {
  const type = storedType(given);
  const input: EntryInput = { values: new Map(), links: new Map() };
  for (const [name, json] of draft?.values ?? []) {
    const field = findField(type, name);
    // The value of a field that was removed is kept, as in the entry itself, or erased by null.
    if (!field || isTranslatedName(name))
      input.values.set(name, json === 'null' ? undefined : json);
    else if (isValueField(field)) input.values.set(name, json);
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

/** A draft as it is returned. */
export function toDraftDto(
  context: CallerContext,
  { type, entry }: HeldEntry,
  present: Links,
  draft: Draft,
): DraftDto {
  const { values, links } = toInput(type, draft);
  const changed = [...values.keys(), ...[...links.keys()].map(({ name }) => name)];
  const changed_fields = changed.map((name) => splitName(name).name);
  for (const [field, ids] of draftedLinksIn(type, entry, present, { values, links })) {
    if (isBelongsTo(field)) continue;
    if (mayRead(context, field.relation_to)) values.set(field.name, JSON.stringify(ids));
  }
  const drafted = {
    ...withDraftEnded(entry, 'published'),
    data: withMembers(entry.data, values),
    updatedAt: draft.updatedAt,
  };
  const dto = toEntryDto(type, drafted, new Map([...present, ...links]));
  return Object.assign(dto, {
    changed_fields: changed_fields.filter(visibleMembers(context, type, entry) ?? Boolean),
    author_id: draft.author.userId,
    author: draft.author.name,
  });
}
/** Whether `draft` makes every change that `other` makes. */
export function makesAllChangesOf(draft: Draft | undefined, other: Draft): boolean {
  return (
    [...other.values].every(([name, json]) => json === draft?.values.get(name)) &&
    [...other.links].every(([name, ids]) => ids.join() === draft?.links.get(name)?.join())
  );
}
