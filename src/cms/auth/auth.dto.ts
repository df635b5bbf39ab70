import { IsOptional, IsString, MaxLength } from 'class-validator';
import { NewCredentialsDto, UserDto } from '../users/user.dto.js';

export class CredentialsDto {
  @MaxLength(320)
  @IsString()
  email!: string;

  @MaxLength(1024)
  @IsString()
  password!: string;
}

export class RefreshTokenDto {
  @IsString()
  refresh_token!: string;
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
