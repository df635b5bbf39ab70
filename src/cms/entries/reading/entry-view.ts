import { STATUS, idMemberOf, isBelongsTo } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { EntryDto } from '../entries.dto.js';
import type { Entry, Links } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { joinMembers, splitMembers, withMembers, type Members } from '../json/members.js';

/** An entry as it is answered. `links` must hold its `belongs_to` fields that are set. */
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
