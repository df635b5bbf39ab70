import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsIn, IsOptional, Matches } from 'class-validator';
import { ACTIONS, type Action } from '../platform/context/caller-context.js';
import type { Role } from '../platform/context/roles.js';
import { PageDto } from '../platform/paging/page.dto.js';
import { IsName, IsRoleList, IsTime } from '../platform/validation/validators.js';

export class CreateApiKeyDto {
  @IsName()
  name!: string;

  @IsRoleList()
  roles!: Role[];

  /** The content types that the key may use. Empty means all. */
  @IsOptional()
  @Matches(/^[A-Za-z_]\w{0,62}$/, { each: true, message: 'schemas must be names of content types' })
  @ArrayMaxSize(1000)
  @IsArray()
  schemas?: string[];

  /** What the key may do, within its roles. Unsaid or null means all that they allow. */
  @IsOptional()
  @IsIn(ACTIONS, { each: true })
  @ArrayNotEmpty({ message: 'actions must name at least one action: leave it out to allow all' })
  @IsArray()
  actions?: Action[] | null;

  @IsOptional()
  @IsTime()
  expires_at?: string | null;
}

export class ApiKeyDto {
  id!: string;
  tenant_id!: string;
  name!: string;
  /** The start of the key, to tell it from others. */
  prefix!: string;
  roles!: Role[];
  schemas!: string[];
  /** Null means all that the roles allow. */
  actions!: Action[] | null;
  expires_at!: string | null;
  revoked_at!: string | null;
  created_at!: string;
}

export class CreatedApiKeyDto extends ApiKeyDto {
  /** What to send as `X-API-Key`. It is shown only here. */
  raw_key!: string;
}

export class ApiKeyPageDto extends PageDto {
  data!: ApiKeyDto[];
}
