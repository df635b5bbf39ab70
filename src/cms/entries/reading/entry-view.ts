import { STATUS, idMemberOf, isBelongsTo } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { EntryDto } from '../entries.dto.js';
import type { Entry, Links } from '../entry.model.js';

/** An entry as it is answered. `links` must hold its `belongs_to` fields that are set. */
export function toEntryDto(type: ContentType, entry: Entry, links: Links): EntryDto {
  const data: Record<string, unknown> = Object.fromEntries(entry.values);
  for (const field of type.fields.filter(isBelongsTo)) {
    data[idMemberOf(field)] = links.get(field)?.[0] ?? null;
  }
  if (type.with_draft_publish) data[STATUS] = entry.status;
  return {
    id: entry.id,
    schema_name: type.name,
    data,
    created_at: entry.createdAt,
    updated_at: entry.updatedAt,
  };
}

/** An entry inside another's data. A field named `id` gives way, to a name that no field can have. */
export function toPopulated({ id, data }: EntryDto): object {
  const { id: value, ...others } = data;
  return { id, ...others, ...(value !== undefined && { 'field:id': value }) };
}
