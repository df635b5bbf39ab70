import { ArrayMaxSize, IsArray, IsUUID } from 'class-validator';
import { MAX_LINKS } from '../../fields/types/relation.js';
import { EntryDto } from '../entries.dto.js';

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
