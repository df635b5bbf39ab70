import { Body, Controller, HttpCode, Param, Put, Req } from '@nestjs/common';
import type { Request } from 'express';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { GuessLimit } from '../rate-limit/guess-limit.js';
import { NewPasswordDto } from '../users/user.dto.js';
import { ChangePasswordDto } from './auth.dto.js';
import { PasswordsService } from './passwords.service.js';

@Controller('api/admin')
export class PasswordsController {
  constructor(
    private readonly passwords: PasswordsService,
    private readonly guesses: GuessLimit,
  ) {}

  /** Changes the signed-in user's password, and ends their other sessions. */
  @Put('auth/password')
  @HttpCode(204)
  change(
    @Context() context: CallerContext,
    @Body() body: ChangePasswordDto,
    @Req() request: Request,
  ): Promise<void> {
    return this.passwords.change(context, body, this.guesses.for(request));
  }

  /** Gives a user a new password, and ends their sessions. */
  @Put('users/:id/password')
  @RequireRole('admin')
  @HttpCode(204)
  reset(
    @Context() context: CallerContext,
    @Param('id', new IdPipe('user')) id: string,
    @Body() body: NewPasswordDto,
  ): Promise<void> {
    return this.passwords.resetByAdmin(context, id, body.password);
  }
}
