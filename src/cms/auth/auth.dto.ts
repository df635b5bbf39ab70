import { IsOptional, IsString, MaxLength, MinLength } from 'class-validator';
import { NewCredentialsDto, NewPasswordDto, UserDto } from '../users/user.dto.js';

export class CredentialsDto {
  @MaxLength(320)
  @IsString()
  email!: string;

  @MaxLength(1024)
  @IsString()
  password!: string;
}

export class RefreshDto {
  @IsString()
  refresh_token!: string;

  /** Random text. Sent again with the same token, it gets the same new refresh token, while that is unspent. */
  @IsOptional()
  @MaxLength(255)
  @MinLength(32, { message: 'retry_key must have at least 32 random characters' })
  @IsString()
  retry_key?: string;
}

export class ChangePasswordDto extends NewPasswordDto {
  @MaxLength(1024)
  @IsString()
  current_password!: string;
}

export class SetupDto extends NewCredentialsDto {
  /** May be sent as the header `X-Setup-Token` instead. */
  @IsOptional()
  @IsString()
  setup_token?: string;
}

export class SetupStatusDto {
  setup_required!: boolean;
  /** Where to find the setup token: in the server's log, or in `LYEVE_SETUP_TOKEN`. */
  token_source!: 'log' | 'env';
}

export class SessionDto {
  user!: UserDto;
  /** A bearer token for both APIs. */
  token!: string;
  /** Can be traded, once, for a new pair. */
  refresh_token!: string;
}

export class ContentTokenDto {
  /** A bearer token for the Content API alone. */
  token!: string;
  /** In seconds. */
  expires_in!: number;
}
