import { ApiProperty } from '@nestjs/swagger';
import { Transform } from 'class-transformer';
import { ArrayMaxSize, IsArray, IsBoolean, IsIn, IsOptional, Matches } from 'class-validator';
import { ACTIONS, type Action } from '../platform/context/rights.js';
import { ROLE_NAME, ROLE_NAME_EXPECTED, tidyName } from '../platform/validation/validators.js';

export class SetAccessRuleDto {
  /** `viewer`, `editor`, `anonymous` or a name of your own. */
  @Transform(({ value }): unknown => tidyName(value))
  @Matches(ROLE_NAME, { message: `role ${ROLE_NAME_EXPECTED}` })
  role!: string;

  /** A content type, `_media` for files, or `*` for all that have no rule of their own. */
  @Transform(({ value }): unknown => (typeof value === 'string' ? value.trim() : value))
  @Matches(/^(\*|[A-Za-z_]\w{0,62})$/, {
    message: "schema_name must be a content type's name, _media or *",
  })
  schema_name!: string;

  /** With none, the role may do nothing there. */
  @Transform(({ value }): unknown => (Array.isArray(value) ? value.map(tidyName) : value))
  @IsIn(ACTIONS, { each: true })
  @IsArray()
  @ApiProperty({ enum: ACTIONS, isArray: true })
  actions!: Action[];

  /** Limits the rule to the entries and files that the caller made. */
  @IsOptional()
  @IsBoolean()
  own?: boolean;

  /** Fields that the role can't read, write, filter, sort or search by. */
  @IsOptional()
  @Matches(/^\s*[A-Za-z_]\w{0,62}\s*$/, { each: true, message: 'field_mask must name fields' })
  @ArrayMaxSize(400)
  @IsArray()
  field_mask?: string[];
}

export class AccessRuleDto {
  id!: string;
  role!: string;
  schema_name!: string;
  @ApiProperty({ enum: ACTIONS, isArray: true })
  actions!: Action[];
  own!: boolean;
  field_mask!: string[];
  /** A sentence for each part of the rule that has no effect as things stand. */
  warnings!: string[];
  created_at!: string;
}

export class RightsDto {
  /** A content type, or `_media` for files. */
  schema_name!: string;
  /** What the caller may do with what they made. */
  @ApiProperty({ enum: ACTIONS, isArray: true })
  own!: Action[];
  /** And with the rest. */
  @ApiProperty({ enum: ACTIONS, isArray: true })
  others!: Action[];
  /** Whether they see drafts, private fields and the bin, of their own entries at least. */
  is_editor!: boolean;
}
