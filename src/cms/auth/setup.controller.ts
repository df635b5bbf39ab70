import { Body, Controller, Get, Post, Req } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { Request } from 'express';
import { SkipIdempotency } from '../../idempotency/index.js';
import { Public } from '../platform/context/route.decorators.js';
import { GuessLimit } from '../rate-limit/guess-limit.js';
import { SessionDto, SetupDto, SetupStatusDto } from './auth.dto.js';
import { SetupService } from './setup.service.js';

@Public()
@SkipIdempotency()
@Controller('api/admin/setup')
export class SetupController {
  constructor(
    private readonly setup: SetupService,
    private readonly guesses: GuessLimit,
  ) {}

  /** Whether the install still needs its first user. */
  @Get()
  status(): Promise<SetupStatusDto> {
    return this.setup.status();
  }

  /** Makes the first user, a super admin, and signs them in. */
  @Post()
  @ApiHeader({ name: 'X-Setup-Token', required: false, description: 'In place of `setup_token`.' })
  complete(@Body() body: SetupDto, @Req() request: Request): Promise<SessionDto> {
    const token = request.header('x-setup-token') ?? body.setup_token ?? '';
    return this.setup.complete(body, token, this.guesses.for(request));
  }
}
