import { ForbiddenException } from '@nestjs/common';
import {
  STATUS,
  findField,
  idMemberOf,
  isBelongsTo,
  memberNamesOf,
  privateNamesOf,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { signInNeeded, type CallerContext } from '../../platform/context/caller-context.js';
import { hasRole } from '../../platform/context/roles.js';
import type { EntryDto } from '../entries.dto.js';
import type { Entry, EntryInput, Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { joinMembers, onlyMembers, splitMembers, withMembers } from '../json/members.js';
import type { Members } from '../json/members.js';

/** An entry as it is returned. `links` must hold its `belongs_to` fields that are set. */
export function toEntryDto(type: ContentType, entry: Entry, links: Links): EntryDto {
  const added: Members = new Map();
  for (const field of type.fields.filter(isBelongsTo)) {
    added.set(idMemberOf(field), JSON.stringify(links.get(field)?.[0] ?? null));
  }
  if (type.with_draft_publish) added.set(STATUS, JSON.stringify(entry.status));
  return {
    id: entry.id,
    schema_name: type.name,
    data: new JsonText(withMembers(entry.data, added)),
    version: entry.version,
    ...(type.with_draft_publish && {
      has_draft: entry.pending.hasDraft,
      publish_at: entry.pending.schedule?.publishAt ?? null,
      publish_error: entry.pending.publishError ?? null,
    }),
    created_at: entry.createdAt,
    updated_at: entry.updatedAt,
  };
}

/** An entry inside another's data. A field named `id` gives way, to a name that no field can have. */
export function toPopulated({ id, data }: EntryDto): JsonText {
  const members = splitMembers(data.toString());
  const field = members.get('id');
  members.delete('id');
  if (field !== undefined) members.set('field:id', field);
  return new JsonText(joinMembers(new Map([['id', JSON.stringify(id)], ...members])));
}

type View = (dto: EntryDto) => EntryDto;

type Keeps = (member: string) => boolean;

export const isEditor = (context: CallerContext): boolean => hasRole(context, 'editor');

export const maySee = (context: CallerContext, field: Field): boolean =>
  !field.private || isEditor(context);

export const visibleFields = (context: CallerContext, type: ContentType): Field[] =>
  type.fields.filter((field) => maySee(context, field));

export function assertMaySeeDeleted(context: CallerContext): void {
  if (context.kind === 'anonymous') throw signInNeeded();
  if (!isEditor(context)) throw new ForbiddenException('deleted entries need the role editor');
}

/** An entry's or a revision's data, without the members that are hidden from the caller. */
export function visibleData(context: CallerContext, type: ContentType, data: string): string {
  const keeps = visibleMembers(context, type);
  return keeps ? onlyMembers(data, keeps) : data;
}

/** Makes responses fit for the caller, in place. With `members`, it leaves only those in their data. */
export function viewFor(
  context: CallerContext,
  type: ContentType,
  members?: ReadonlySet<string>,
): View {
  // A selection has only members that the caller may see.
  const keeps = members
    ? (name: string): boolean => members.has(name)
    : visibleMembers(context, type);
  const hidesPending = type.with_draft_publish && !isEditor(context);
  return (dto) => {
    if (keeps) dto.data = new JsonText(onlyMembers(dto.data.toString(), keeps));
    if (hidesPending) dto.has_draft = dto.publish_at = dto.publish_error = undefined;
    return dto;
  };
}

/** Undefined if nothing is hidden, so that the data can pass as it is stored. */
function visibleMembers(context: CallerContext, type: ContentType): Keeps | undefined {
  if (isEditor(context)) return undefined;
  const hidden = privateNamesOf(type);
  if (context.kind !== 'anonymous')
    return hidden.size > 0 ? (name) => !hidden.has(name) : undefined;
  // Entries keep the values of removed fields, which nobody has chosen to publish.
  return (name) => !hidden.has(name) && (name === STATUS || findField(type, name) !== undefined);
}

/** An API key that may write but not read is shown only what it wrote, and nothing private. */
export function shownToWriter<Dto extends EntryDto>(
  { actions }: CallerContext,
  type: ContentType,
  { values, links }: EntryInput,
  dto: Dto,
): Dto {
  if (!actions || actions.includes('read')) return dto;
  const written = new Set([...values.keys(), ...[...links.keys()].flatMap(memberNamesOf), STATUS]);
  const hidden = privateNamesOf(type);
  const data = onlyMembers(dto.data.toString(), (name) => written.has(name) && !hidden.has(name));
  return Object.assign({}, dto, { data: new JsonText(data) });
}
