import { ArrayMaxSize, IsArray, IsUUID } from 'class-validator';
import { EntryDto } from '../entries.dto.js';
import { MAX_LINKS } from '../entry.model.js';

export class SetRelationDto {
  /** The entries to point to, in order. They take the place of the present ones. */
  @IsUUID('loose', { each: true })
  @ArrayMaxSize(MAX_LINKS)
  @IsArray()
  ids!: string[];
}

export class RelatedEntriesDto {
  data!: EntryDto[];
  total!: number;
}
