import { Injectable, Module, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { LoadShedder } from './load-shedder.js';
import { UnsentResponses } from './unsent-responses.js';

/** Refuses a caller whose tenant holds its share of the requests or of the unsent responses. */
@Injectable()
export class OverloadGuard implements CanActivate {
  constructor(
    private readonly shedder: LoadShedder,
    private readonly unsent: UnsentResponses,
  ) {}

  canActivate(host: ExecutionContext): true {
    const request = host.switchToHttp().getRequest<Request>();
    this.shedder.confirmClient(request);
    this.unsent.assertRoomFor(request);
    return true;
  }
}

@Module({ providers: [LoadShedder, UnsentResponses, OverloadGuard] })
export class OverloadModule {}
