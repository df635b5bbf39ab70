import { IsIn, IsOptional, Matches } from 'class-validator';
import { DiscardQueryDto } from '../content-types/locales/locales.dto.js';

export class SchemaFilesDto {
  /** Each file's JSON by its path: `types/*.json`, `components/*.json`, `locales.json` and `access-rules.json`. */
  files!: Record<string, unknown>;
}

export class ApplyQueryDto extends DiscardQueryDto {
  /** The `plan` of a diff. If the tenant or the files have changed since: 412. Files that only add need none. */
  @IsOptional()
  @Matches(/^[\da-f]{32}$/, { message: 'plan must be as a diff gave it' })
  plan?: string;

  /** With `true`, whatever the files lack is removed. Without it, that is a 409. */
  @IsOptional()
  @IsIn(['true', 'false'])
  allow_removals?: 'true' | 'false';
}

export class SchemaChangeDto {
  file!: string;
  action!: 'add' | 'change' | 'rename' | 'remove';
  /** Such as `rename the field title to headline, with its values`. */
  description!: string;
}

export class SchemaChangesDto {
  changes!: SchemaChangeDto[];
}

export class SchemaDiffDto extends SchemaChangesDto {
  /** Why applying the files would be refused. Empty if it would not. */
  refusals!: string[];
  /** Stands for these files, and for the tenant's schema as it is. */
  plan!: string;
}
