import { IsBoolean, Matches, ValidateIf } from 'class-validator';
import { PageDto } from '../platform/paging/page.dto.js';
import { IsName } from '../platform/validation/validators.js';

/** Never shaped like a UUID, since `X-Tenant-ID` takes either. */
const SLUG = /^(?![\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$)[a-z\d][a-z\d_-]{0,62}$/;

const isGiven = (_body: unknown, value: unknown): boolean => value !== undefined;

export class CreateTenantDto {
  /** Names the tenant in `X-Tenant-ID`. It never changes. */
  @Matches(SLUG, {
    message: 'slug must be 1 to 63 lower-case letters, digits, - or _, such as acme, and no UUID',
  })
  slug!: string;

  @IsName()
  name!: string;
}

export class UpdateTenantDto {
  @ValidateIf(isGiven)
  @IsName()
  name?: string;

  /** Nobody can sign in to a disabled tenant, or act in it. Its data stays. */
  @ValidateIf(isGiven)
  @IsBoolean()
  enabled?: boolean;
}

export class TenantDto {
  id!: string;
  slug!: string;
  name!: string;
  enabled!: boolean;
  created_at!: string;
  updated_at!: string;
}

export class TenantPageDto extends PageDto {
  data!: TenantDto[];
}
