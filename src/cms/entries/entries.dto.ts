import { ApiExtraModels, ApiProperty, ApiPropertyOptional, getSchemaPath } from '@nestjs/swagger';
import { ArrayMaxSize, IsArray, IsOptional, IsString, IsUUID } from 'class-validator';
import { MAX_LINKS } from '../fields/types/relation.js';
import { PageQueryDto } from '../platform/paging/page.dto.js';
import { STATUSES, type Status } from './entry.model.js';
import type { JsonText } from './json/json-text.js';

export class WriteEntryDto {
  /**
   * Values by field name.
   * @example { "title": "Launch post" }
   */
  data!: Record<string, unknown>;
}

export class BulkCreateDto {
  /** The `data` of 1 to 1,000 entries. */
  items!: Record<string, unknown>[];
}

export class CursorQueryDto extends PageQueryDto {
  /** The `next_cursor` of the page before. */
  @IsOptional()
  @IsString()
  cursor?: string;
}

export class TranslationDto {
  @ApiProperty({ enum: STATUSES })
  status!: Status;
  has_draft!: boolean;
  publish_at!: string | null;
  publish_error!: string | null;
  /** Whether a field has changed in the default locale since it was translated. */
  outdated!: boolean;
  outdated_fields!: string[];
}

@ApiExtraModels(TranslationDto)
export class EntryDto {
  id!: string;
  schema_name!: string;
  /** Values by field name. */
  @ApiProperty({ type: 'object', additionalProperties: true })
  data!: JsonText;
  /** Grows with every change. `If-Match` and `if_version` compare it. */
  version!: number;
  /** Whether it has changes that are not published. For editors, on a type `with_draft_publish`. */
  has_draft?: boolean;
  /** When it will be published. It comes with `has_draft`. */
  publish_at?: string | null;
  /** Why it could not be published when it was due. It comes with `has_draft`. */
  publish_error?: string | null;
  /** The user or API key that made it, or null if that is not known. For editors. */
  created_by?: string | null;
  /** When it was first published. */
  published_at!: string | null;
  created_at!: string;
  updated_at!: string;
  /** With `locale`, on a type with localized fields: the first locale tried that the entry is in. */
  resolved_locale?: string;
  /** For editors: the localized fields that have no value in the `locale` of the request. */
  fallback_fields?: string[];
  /** For editors, on a type with localized fields: the state of each translation, by locale. */
  @ApiPropertyOptional({
    type: 'object',
    additionalProperties: { $ref: getSchemaPath(TranslationDto) },
  })
  translations?: Record<string, TranslationDto>;
}

export class PrivateFileDto {
  id!: string;
  filename!: string;
  /** One place where the entry shows it, such as `body.2.image`. */
  field!: string;
}

export class CursorPageDto {
  data!: EntryDto[];
  /** Null on the last page. */
  next_cursor!: string | null;
}

export class EntryCountDto {
  total!: number;
}

export class PreviewDto {
  /** As `?preview=`, it shows the entry's draft to anyone. */
  token!: string;
  expires_at!: string;
}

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
