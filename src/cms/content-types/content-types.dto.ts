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
import { FIELD_TYPES, TEXT_FORMATS } from '../../shared/field-types.js';
import type { FieldType, TextFormat } from '../../shared/field-types.js';
import { RULE_NAMES, type RuleName } from '../fields/field-handler.js';
import { FIELD_HANDLERS } from '../fields/handlers.js';
import {
  NAME,
  ON_DELETE,
  RELATION_TYPES,
  type OnDelete,
  type RelationType,
} from './content-type.model.js';

const MEDIA_RANGE = /^(image|video|audio|text|font|application)(\/(\*|[\w.+-]{1,100}))?$/i;

const DEFAULT_SCHEMAS = Object.values(FIELD_HANDLERS)
  .filter((handler) => !handler.references && handler.schema.type !== 'object')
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

  /** Identifies a field that has been renamed. Sent with another `name`, it renames that field. */
  @IsOptional()
  @Matches(NAME)
  id?: string;

  /** What editors see in place of the name. */
  @IsOptional()
  @IsString()
  @MaxLength(200)
  label?: string;

  /** Shown to editors under the input. */
  @IsOptional()
  @IsString()
  @MaxLength(1000)
  help?: string;

  /** The value is an ordered list. */
  @IsOptional()
  @IsBoolean()
  multiple?: boolean;

  /** It has a value for each locale. Left out, it stays as it was. */
  @IsOptional()
  @IsBoolean()
  localized?: boolean;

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

  /** For a `uid`: the field whose slug it becomes in a new entry that doesn't give it. */
  @IsOptional()
  @Matches(NAME)
  from?: string;

  /** For `rich_text`. HTML is sanitised on every write. Left out, it stays as it was. */
  @IsOptional()
  @IsIn(TEXT_FORMATS)
  format?: TextFormat | null;

  /** For `media`: the allowed kinds of file, such as `image/*` or `application/pdf`. */
  @IsOptional()
  @Matches(MEDIA_RANGE, {
    each: true,
    message: 'accept must list media types, such as image/* or application/pdf',
  })
  @ArrayMaxSize(50)
  @IsArray()
  accept?: string[];

  /** For a `component`: its name. */
  @IsOptional()
  @Matches(NAME)
  component?: string;

  /** For `blocks`: the names of the components that an item can be. */
  @IsOptional()
  @Matches(NAME, { each: true })
  @ArrayMaxSize(100)
  @IsArray()
  components?: string[];

  /** For a relation: the name of the type that it points to. */
  @IsOptional()
  @Matches(NAME)
  relation_to?: string;

  @IsOptional()
  @IsIn(RELATION_TYPES)
  relation_type?: RelationType;

  /** For `has_many` and `has_one`: the relation of `relation_to` that points back. */
  @IsOptional()
  @Matches(NAME)
  via?: string;

  /**
   * For a required `belongs_to`: whether deleting its target deletes the entry too, or is refused.
   * Left out, it stays as it was, which at first is `restrict`.
   */
  @IsOptional()
  @IsIn(ON_DELETE)
  on_delete?: OnDelete;
}

export class DefineComponentDto {
  @Matches(NAME)
  name!: string;

  /** Left out, it stays as it was. Blank text means `name`. */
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
}

export class DefineContentTypeDto extends DefineComponentDto {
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

  /** It has at most one entry, at `/single`. Left out, it stays as it was. */
  @IsOptional()
  @IsBoolean()
  single?: boolean;

  /**
   * The site's page for an entry's preview, with `{id}`, `{token}`, `{locale}` or `{<field>}`.
   * Left out, it stays as it was.
   */
  @IsOptional()
  @IsString()
  @MaxLength(2000)
  preview_url?: string | null;
}

export class ContentTypeDto {
  id!: string;
  name!: string;
  display_name!: string;
  fields!: FieldDto[];
  with_draft_publish!: boolean;
  with_soft_delete!: boolean;
  public_read!: boolean;
  single!: boolean;
  preview_url!: string | null;
  /** Goes up by one with each change. Send it as `If-Match`. */
  version!: number;
  created_at!: string;
  updated_at!: string;
}

/** The definitions that have a field of the component, by name. */
export class ComponentUsersDto {
  types!: string[];
  components!: string[];
}

export class ComponentDto {
  id!: string;
  name!: string;
  display_name!: string;
  fields!: FieldDto[];
  /** Goes up by one with each change. Send it as `If-Match`. */
  version!: number;
  used_by!: ComponentUsersDto;
  created_at!: string;
  updated_at!: string;
}

export class ContentTypeStatsDto {
  /** How many entries the caller can read. */
  rows!: number;
}
