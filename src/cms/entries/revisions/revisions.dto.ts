import { ApiProperty } from '@nestjs/swagger';
import {
  ArrayMaxSize,
  ArrayNotEmpty,
  IsArray,
  IsBoolean,
  IsOptional,
  IsString,
} from 'class-validator';
import { REVISION_KINDS, type RevisionKind } from '../entry.model.js';
import type { JsonText } from '../json/json-text.js';

export class RevisionDto {
  id!: string;
  entry_id!: string;
  /** The entry's version that the write replaced. */
  version!: number;
  /** The entry before an `update` or an `increment`, or a `draft` that was replaced or dropped. */
  @ApiProperty({ enum: REVISION_KINDS })
  kind!: RevisionKind;
  /** The entry's or the draft's data just before the write. */
  @ApiProperty({ type: 'object', additionalProperties: true })
  data!: JsonText;
  /** The fields that the write changed, or the draft held. Null for viewers, and if not recorded. */
  changed_fields!: string[] | null;
  /** For editors, with `locale`: the localized fields that had no value in it. */
  fallback_fields?: string[];
  /** The time of the write. */
  created_at!: string;
  /** The user or API key that made the write. Null for viewers, and if it was not recorded. */
  author_id!: string | null;
  /** That user's email or that key's name, as it read then. */
  author!: string | null;
  /** Of a draft: the user or API key that had saved it. */
  saved_by_id!: string | null;
  /** That user's email or that key's name, as it read then. */
  saved_by!: string | null;
}

export class LinkedRevisionDto extends RevisionDto {
  /** The ids that each relation pointed to, by the field's name. Their entries may be gone. */
  @ApiProperty({
    type: 'object',
    additionalProperties: { type: 'array', items: { type: 'string' } },
  })
  links!: Record<string, string[]>;
  /** The fields that an `increment` has changed since. By default, a restore leaves them alone. */
  incremented_fields!: string[];
}

export class RestoreDto {
  /** The only fields to restore. By default: all but the `incremented_fields`. */
  @IsOptional()
  @IsString({ each: true })
  @ArrayMaxSize(400)
  @ArrayNotEmpty()
  @IsArray()
  fields?: string[];

  /** Saves the values in the entry's draft, and changes nothing that is live. */
  @IsOptional()
  @IsBoolean()
  as_draft?: boolean;
}
