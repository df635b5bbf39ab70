import { IsEmail, IsString, MaxLength, MinLength } from 'class-validator';
import { IsRoleList } from '../platform/validation/validators.js';

export class NewPasswordDto {
  @MaxLength(1024)
  @MinLength(12, { message: 'password must have at least 12 characters' })
  @IsString()
  password!: string;
}

export class NewCredentialsDto extends NewPasswordDto {
  /** Unique on the install, in any letter case. */
  @IsEmail({ require_tld: false })
  email!: string;
}

export class CreateUserDto extends NewCredentialsDto {
  @IsRoleList()
  roles!: string[];
}

export class SetRolesDto {
  @IsRoleList()
  roles!: string[];
}

export class UserDto {
  id!: string;
  email!: string;
  roles!: string[];
  tenant_id!: string;
  created_at!: string;
}
