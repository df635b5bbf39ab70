import { Body, Controller, Get, HttpCode, Post, Req } from '@nestjs/common';
import { ApiSecurity } from '@nestjs/swagger';
import type { Request } from 'express';
import { SkipIdempotency } from '../../idempotency/index.js';
import { signInNeeded, type CallerContext } from '../platform/context/caller-context.js';
import { Context, Public } from '../platform/context/route.decorators.js';
import { GuessLimit } from '../rate-limit/guess-limit.js';
import { UserDto } from '../users/user.dto.js';
import { ContentTokenDto, CredentialsDto, RefreshDto, SessionDto } from './auth.dto.js';
import { bearerOf } from './authenticator.js';
import { SessionsService } from './sessions.service.js';

@Controller('api')
export class SessionsController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly guesses: GuessLimit,
  ) {}

  /** Signs in to both APIs. */
  @Post('admin/auth/login')
  @Public()
  @SkipIdempotency()
  @HttpCode(200)
  signIn(@Body() body: CredentialsDto, @Req() request: Request): Promise<SessionDto> {
    return this.sessions.signIn(body, this.guesses.for(request));
  }

  /** Trades a refresh token for a new pair. */
  @Post('admin/auth/refresh')
  @Public()
  @SkipIdempotency()
  @HttpCode(200)
  refresh(@Body() body: RefreshDto): Promise<SessionDto> {
    return this.sessions.refresh(body);
  }

  /** Ends the session of the bearer token, which may have expired. */
  @Post('admin/auth/logout')
  @ApiSecurity('bearer')
  @Public()
  @SkipIdempotency()
  @HttpCode(204)
  signOut(@Req() request: Request): Promise<void> {
    const bearer = bearerOf(request);
    if (!bearer) throw signInNeeded();
    return this.sessions.end(bearer);
  }

  /** The signed-in user. */
  @Get('admin/auth/me')
  me(@Context() context: CallerContext): Promise<UserDto> {
    return this.sessions.me(context);
  }

  /** Signs in to the Content API alone. */
  @Post('v1/auth/token')
  @Public()
  @SkipIdempotency()
  @HttpCode(200)
  contentToken(@Body() body: CredentialsDto, @Req() request: Request): Promise<ContentTokenDto> {
    return this.sessions.contentToken(body, this.guesses.for(request));
  }
}
