import { Body, Controller, Get, Headers, Post } from '@nestjs/common';
import { SkipIdempotency } from '../../idempotency/index.js';
import { Public } from '../platform/context/route.decorators.js';
import { SessionDto, SetupDto, SetupStatusDto } from './auth.dto.js';
import { SetupService } from './setup.service.js';

@Public()
@SkipIdempotency()
@Controller('api/admin/setup')
export class SetupController {
  constructor(private readonly setup: SetupService) {}

  /** Whether the install still needs its first user. */
  @Get()
  status(): Promise<SetupStatusDto> {
    return this.setup.status();
  }

  /** Makes the first user, a super admin, and signs them in. */
  @Post()
  complete(@Body() body: SetupDto, @Headers('x-setup-token') header?: string): Promise<SessionDto> {
    return this.setup.complete(body, header ?? body.setup_token ?? '');
  }
}
