import { Body, Controller, Delete, Get, HttpCode, Param, Post, Req } from '@nestjs/common';
import type { Request } from 'express';
import { Idempotent, SkipIdempotency } from '../../../idempotency/index.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, Public, RequireRole } from '../../platform/context/route.decorators.js';
import { IdPipe } from '../../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../../platform/validation/known-input.js';
import { UserDto } from '../../users/user.dto.js';
import { ForgotPasswordDto, InvitationDto, InviteDto } from './links.dto.js';
import { ResetLinkDto, ResetPasswordDto, SentInvitationDto } from './links.dto.js';
import { PasswordLinksService } from './links.service.js';

@Controller('api/admin')
export class PasswordLinksController {
  constructor(private readonly links: PasswordLinksService) {}

  /** Invites somebody to choose a password and become a user. It ends their earlier invitation. */
  @Post('users/invite')
  @RequireRole('admin')
  @Idempotent({ secret: true })
  @AcceptsResponse<SentInvitationDto, InviteDto>({ expires_at: true, link: true })
  invite(@Context() context: CallerContext, @Body() body: InviteDto): Promise<SentInvitationDto> {
    return this.links.invite(context, body);
  }

  /** The invitations that have not been accepted, newest first. */
  @Get('users/invitations')
  @RequireRole('admin')
  invitations(@Context() context: CallerContext): Promise<InvitationDto[]> {
    return this.links.invitations(context);
  }

  /** Cancels an invitation. */
  @Delete('users/invitations/:id')
  @RequireRole('admin')
  @HttpCode(204)
  cancel(
    @Context() context: CallerContext,
    @Param('id', new IdPipe('invitation')) id: string,
  ): Promise<void> {
    return this.links.cancel(context, id);
  }

  /** Mails a user a link to choose a new password or, with no mail server, gives it. */
  @Post('users/:id/reset-link')
  @RequireRole('admin')
  @Idempotent({ secret: true })
  resetLink(
    @Context() context: CallerContext,
    @Param('id', new IdPipe('user')) id: string,
  ): Promise<ResetLinkDto> {
    return this.links.resetLinkFor(context, id);
  }

  /** Mails a link to choose a new password, if the address has an account. */
  @Post('auth/forgot-password')
  @Public()
  @SkipIdempotency()
  @HttpCode(202)
  forgot(@Body() { email }: ForgotPasswordDto, @Req() request: Request): Promise<void> {
    return this.links.forgot(email, request);
  }

  /** Sets a password with the token of a reset or an invitation, and ends the user's sessions. */
  @Post('auth/reset-password')
  @Public()
  @SkipIdempotency()
  @HttpCode(200)
  reset(@Body() body: ResetPasswordDto): Promise<UserDto> {
    return this.links.redeem(body);
  }
}
