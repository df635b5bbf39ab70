import { Transform } from 'class-transformer';
import { IsEmail, IsString, Matches, MaxLength } from 'class-validator';
import { PLAIN_ADDRESS } from '../../mail/mailer.js';
import { IsRoleList } from '../../platform/validation/validators.js';
import { NewPasswordDto } from '../../users/user.dto.js';

const Trimmed = (): PropertyDecorator =>
  Transform(({ value }): unknown => (typeof value === 'string' ? value.trim() : value));

export class InviteDto {
  @Trimmed()
  @Matches(PLAIN_ADDRESS, { message: 'email must be a plain address, such as ana@example.com' })
  @IsEmail({ require_tld: false })
  email!: string;

  @IsRoleList()
  roles!: string[];
}

export class ForgotPasswordDto {
  @MaxLength(320)
  @IsString()
  email!: string;
}

export class ResetPasswordDto extends NewPasswordDto {
  /** From the link of a reset or of an invitation. */
  @Trimmed()
  @MaxLength(200)
  @IsString()
  token!: string;
}

export class InvitationDto {
  id!: string;
  email!: string;
  roles!: string[];
  expires_at!: string;
  created_at!: string;
}

export class SentInvitationDto extends InvitationDto {
  /** The link to pass on, if the server sends no mail. Without `PUBLIC_URL` it is a path. */
  link!: string | null;
}

export class ResetLinkDto {
  /** The link to pass on, if the server sends no mail. Without `PUBLIC_URL` it is a path. */
  link!: string | null;
  expires_at!: string;
}
