import { ApiPropertyOptional } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import {
  Allow,
  ArrayMaxSize,
  IsArray,
  IsBoolean,
  IsIn,
  IsObject,
  IsOptional,
  IsString,
  Matches,
  MaxLength,
  ValidateNested,
} from 'class-validator';
import { FIELD_TYPES, type FieldType } from '../../shared/field-types.js';
import { RULE_NAMES, type RuleName } from '../fields/field-handler.js';
import { FIELD_HANDLERS } from '../fields/handlers.js';
import {
  NAME,
  ON_DELETE,
  RELATION_TYPES,
  type OnDelete,
  type RelationType,
} from './content-type.model.js';

const DEFAULT_SCHEMAS = Object.values(FIELD_HANDLERS)
  .filter((handler) => !handler.references)
  .map((handler) => handler.schema);

export class RuleDto {
  @IsIn(RULE_NAMES)
  rule!: RuleName;

  @IsOptional()
  @IsObject()
  params?: Record<string, unknown>;
}

export class FieldDto {
  @Matches(NAME)
  name!: string;

  @IsIn(FIELD_TYPES)
  field_type!: FieldType;

  @IsOptional()
  @IsBoolean()
  required?: boolean;

  @IsOptional()
  @IsBoolean()
  unique?: boolean;

  /** Keeps filters on this field quick however many entries there are. */
  @IsOptional()
  @IsBoolean()
  indexed?: boolean;

  /** Only editors and above may read or query it. Left out, it stays as it was. */
  @IsOptional()
  @IsBoolean()
  private?: boolean;

  /** The field's name until now. Its values move to the new one. It is never answered. */
  @IsOptional()
  @Matches(NAME)
  renamed_from?: string;

  /** The value of a new entry that doesn't name this field. */
  @ApiPropertyOptional({ anyOf: [...new Set(DEFAULT_SCHEMAS)] })
  @Allow()
  default?: unknown;

  @IsOptional()
  @IsArray()
  @ArrayMaxSize(10)
  @IsObject({ each: true })
  @ValidateNested({ each: true })
  @Type(() => RuleDto)
  validation?: RuleDto[];

  /** For a relation: the name of the type that it points to. */
  @IsOptional()
  @Matches(NAME)
  relation_to?: string;

  @IsOptional()
  @IsIn(RELATION_TYPES)
  relation_type?: RelationType;

  /**
   * For a required `belongs_to`: whether deleting its target deletes the entry too, or is refused.
   * Left out, it stays as it was, which at first is `restrict`.
   */
  @IsOptional()
  @IsIn(ON_DELETE)
  on_delete?: OnDelete;
}

export class DefineContentTypeDto {
  @Matches(NAME)
  name!: string;

  /** Left out, it stays as it was. Blank text means the type's name. */
  @IsOptional()
  @IsString()
  @MaxLength(200)
  display_name?: string;

  @IsArray()
  @ArrayMaxSize(200)
  @IsObject({ each: true })
  @ValidateNested({ each: true })
  @Type(() => FieldDto)
  fields!: FieldDto[];

  /** Entries can be drafts. Left out, it stays as it was. */
  @IsOptional()
  @IsBoolean()
  with_draft_publish?: boolean;

  /** Deleted entries go to the bin. Left out, it stays as it was. */
  @IsOptional()
  @IsBoolean()
  with_soft_delete?: boolean;

  /** Serves published entries with no sign-in. Left out, it stays as it was. */
  @IsOptional()
  @IsBoolean()
  public_read?: boolean;
}

export class ContentTypeDto {
  id!: string;
  name!: string;
  display_name!: string;
  fields!: FieldDto[];
  with_draft_publish!: boolean;
  with_soft_delete!: boolean;
  public_read!: boolean;
  /** Goes up by one with each change. Send it as `If-Match`. */
  version!: number;
  created_at!: string;
  updated_at!: string;
}

export class ContentTypeStatsDto {
  /** How many entries the caller can read. */
  rows!: number;
}
