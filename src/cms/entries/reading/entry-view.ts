import { ForbiddenException } from '@nestjs/common';
import {
  STATUS,
  findField,
  idMemberOf,
  isBelongsTo,
  isNested,
  memberNamesOf,
  privateNamesOf,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { isLocalized } from '../../content-types/locales/localized-types.js';
import { withoutPrivate } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { signInNeeded, type CallerContext } from '../../platform/context/caller-context.js';
import { rightsOn, type Owned, type Rights } from '../../platform/context/rights.js';
import type { EntryDto } from '../entries.dto.js';
import { editedEntries, isMasked, writeMask, type Visibility } from '../entry-access.js';
import type { Entry, EntryInput, Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { joinMembers, splitMembers, onlyMembers, withMembers } from '../json/members.js';
import type { Members } from '../json/members.js';
import { dataIn, linksIn } from '../locales/fallback.js';
import { asShown, localeMembersOf, hideTranslationState } from '../locales/translation-view.js';

/** An entry as it is returned. `links` must hold its `belongs_to` fields that are set. */
export function toEntryDto(type: ContentType, entry: Entry, links: Links): EntryDto {
  if (!entry.translations && !isLocalized(type)) return toPlainDto(type, entry, links);
  const shown = { ...asShown(type, entry), data: dataIn(type, entry) };
  const dto = toPlainDto(type, shown, linksIn(type, entry, links));
  return Object.assign(dto, localeMembersOf(type, entry, links));
}

function toPlainDto(type: ContentType, entry: Entry, links: Links): EntryDto {
  const added: Members = new Map();
  for (const field of type.fields.filter(isBelongsTo)) {
    added.set(idMemberOf(field), JSON.stringify(links.get(field)?.[0] ?? null));
  }
  if (type.with_draft_publish) added.set(STATUS, JSON.stringify(entry.status));
  const pending = type.with_draft_publish ? entry.pending : undefined;
  return {
    id: entry.id,
    schema_name: type.name,
    data: new JsonText(withMembers(entry.data, added)),
    version: entry.version,
    has_draft: pending?.hasDraft,
    publish_at: pending && (pending.schedule?.publishAt ?? null),
    publish_error: pending && (pending.publishError ?? null),
    created_by: entry.createdBy,
    published_at: entry.publishedAt ?? null,
    created_at: entry.createdAt,
    updated_at: entry.updatedAt,
  };
}

type View = (dto: EntryDto) => EntryDto;

type Keeps = (member: string) => boolean;

/** Without an entry: of every entry of the type that the caller may read. */
export const isEditor = (context: CallerContext, type: ContentType, entry?: Owned): boolean =>
  rightsOn(context, type.name, entry).isEditor;

/** Whether a query may name the field: it must be visible in every entry that the caller may read. */
export function maySee(context: CallerContext, type: ContentType, field: Field): boolean {
  return shows(rightsOn(context, type.name), type, field);
}

export function visibleFields(context: CallerContext, type: ContentType): Field[] {
  const rights = rightsOn(context, type.name);
  return type.fields.filter((field) => shows(rights, type, field));
}

function shows({ actions, isEditor }: Rights, type: ContentType, field: Field): boolean {
  return (!field.private || isEditor) && !isMasked(type, actions.get('read') ?? [], field.name);
}

/**
 * The entries whose drafts and deleted states the caller may ask about, or the refusal.
 *
 * @param subject The start of the refusal, with its verb.
 */
export function requireEdited(
  context: CallerContext,
  type: ContentType,
  subject: string,
): Visibility {
  if (context.kind === 'anonymous') throw signInNeeded();
  const edited = editedEntries(context, type);
  if (edited.states.length === 0) throw new ForbiddenException(`${subject} the role editor`);
  return edited;
}

/** Makes responses fit for the caller, in place. With `members`, it leaves only those in their data. */
export function viewFor(
  context: CallerContext,
  type: ContentType,
  members?: ReadonlySet<string>,
): View {
  const viewOf = (owned: Owned): View => {
    // A selection has only members that the caller may see.
    const keeps = members
      ? (name: string): boolean => members.has(name)
      : visibleMembers(context, type, owned);
    const isForEditor = isEditor(context, type, owned);
    const hidesNested = !isForEditor && type.fields.some(isNested);
    return (dto) => {
      if (keeps) dto.data = new JsonText(onlyMembers(dto.data.toString(), keeps));
      if (hidesNested) dto.data = new JsonText(withoutPrivateNested(type, dto.data.toString()));
      if (!isForEditor)
        dto.has_draft = dto.publish_at = dto.publish_error = dto.created_by = undefined;
      if (dto.translations)
        hideTranslationState(dto, isForEditor, visibleMembers(context, type, owned));
      return dto;
    };
  };
  const ofOthers = viewOf({ createdBy: null });
  if (!context.rules) return ofOthers;
  const ofOwn = viewOf({ createdBy: context.userId });
  return (dto) => (dto.created_by === context.userId ? ofOwn : ofOthers)(dto);
}

/** An entry's data without the members of its components that only editors may see. */
export function withoutPrivateNested(type: ContentType, data: string): string {
  const fields = type.fields.filter(isNested);
  if (fields.length === 0) return data;
  const members = splitMembers(data);
  for (const field of fields) {
    const json = members.get(field.name);
    if (json)
      members.set(field.name, JSON.stringify(withoutPrivate(field, JSON.parse(json) as Json)));
  }
  return joinMembers(members);
}

/** Tests the names in an entry's data. Undefined if nothing is hidden, so that it can pass as stored. */
export function visibleMembers(
  context: CallerContext,
  type: ContentType,
  entry: Owned,
  action: 'read' | 'history' = 'read',
): Keeps | undefined {
  const { actions, isEditor } = rightsOn(context, type.name, entry);
  const mask = [...(actions.get('read') ?? []), ...(actions.get(action) ?? [])];
  const hidden = isEditor ? undefined : privateNamesOf(type);
  if (context.kind === 'anonymous') {
    // Entries keep the values of removed fields, which nobody has chosen to publish.
    const isDefined = (name: string): boolean =>
      name === STATUS || findField(type, name) !== undefined;
    return (name) => !hidden?.has(name) && isDefined(name) && !isMasked(type, mask, name);
  }
  if (mask.length === 0 && !hidden?.size) return undefined;
  return (name) => !hidden?.has(name) && !isMasked(type, mask, name);
}

/** The response to a write. A writer who may not read the entry is shown only what they wrote. */
export function shownToWriter<Dto extends EntryDto>(
  context: CallerContext,
  type: ContentType,
  { values, links }: EntryInput,
  dto: Dto,
): Dto {
  const { actions, rules } = context;
  const keyMayRead = !actions || actions.includes('read');
  if (keyMayRead && !rules) return dto;
  const shown = viewFor(context, type)(Object.assign({}, dto)) as Dto;
  const owned = { createdBy: dto.created_by ?? null };
  if (keyMayRead && isEditor(context, type, owned))
    return withChangedFields(shown, visibleMembers(context, type, owned));
  const written = new Set([...values.keys(), ...[...links.keys()].flatMap(memberNamesOf), STATUS]);
  const hidden = privateNamesOf(type);
  const mask = writeMask(context, type, dto.version > 1 ? owned : undefined);
  const isShown = (name: string): boolean =>
    written.has(name) && !hidden.has(name) && !isMasked(type, mask, name);
  const data = withoutPrivateNested(type, onlyMembers(shown.data.toString(), isShown));
  return withChangedFields(Object.assign(shown, { data: new JsonText(data) }), rules && isShown);
}

/** A draft names the fields that it changes. */
function withChangedFields<Dto extends EntryDto>(
  dto: Dto & { changed_fields?: string[] },
  keeps?: Keeps,
): Dto {
  if (keeps) dto.changed_fields &&= dto.changed_fields.filter(keeps);
  return dto;
}
