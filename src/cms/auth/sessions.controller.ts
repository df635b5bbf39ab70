import { Body, Controller, Get, HttpCode, Post, Req } from '@nestjs/common';
import type { Request } from 'express';
import { SkipIdempotency } from '../../idempotency/index.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, Public } from '../platform/context/route.decorators.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { GuessLimit } from '../rate-limit/guess-limit.js';
import { UserDto } from '../users/user.dto.js';
import { ContentTokenDto, CredentialsDto, RefreshDto, SessionDto, SignOutDto } from './auth.dto.js';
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

  /** With a bearer token and the body `{}`, ends that whole session. With `refresh_token`, spends only that. */
  @Post('admin/auth/logout')
  @Public()
  @SkipIdempotency()
  @HttpCode(204)
  signOut(@Body() body: SignOutDto, @Req() request: Request): Promise<void> {
    if (typeof body.refresh_token === 'string') return this.sessions.spend(body.refresh_token);
    const bearer = bearerOf(request);
    if (bearer) return this.sessions.end(bearer);
    const message = 'refresh_token is required, unless a bearer token names the session';
    throw ValidationFailed.of('refresh_token', 'required', message);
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
