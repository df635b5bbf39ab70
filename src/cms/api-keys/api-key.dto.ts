import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsIn, IsOptional, Matches } from 'class-validator';
import { KEY_ACTIONS, type KeyAction } from '../platform/context/rights.js';
import { PageDto } from '../platform/paging/page.dto.js';
import { IsName, IsRoleList, IsTime } from '../platform/validation/validators.js';

export class CreateApiKeyDto {
  @IsName()
  name!: string;

  @IsRoleList()
  roles!: string[];

  /** The content types that the key may use, and `_media` for files. Unsaid or null means all. */
  @IsOptional()
  @Matches(/^[A-Za-z_]\w{0,62}$/, { each: true, message: 'schemas must be names of content types' })
  @ArrayMaxSize(1000)
  @IsArray()
  schemas?: string[] | null;

  /** What the key may do, within its roles. Unsaid or null means all that they allow. */
  @IsOptional()
  @IsIn(KEY_ACTIONS, { each: true })
  @ArrayNotEmpty({ message: 'actions must name at least one action: leave it out to allow all' })
  @IsArray()
  actions?: KeyAction[] | null;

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
  roles!: string[];
  /** Empty for a key that may use all. */
  schemas!: string[];
  /** Null means all that the roles allow. */
  actions!: KeyAction[] | null;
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
