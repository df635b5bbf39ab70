import { PayloadTooLargeException } from '@nestjs/common';
import type { Request, RequestHandler } from 'express';

/** The most bytes of a body, as sent and once decompressed. */
export class SizeLimit {
  constructor(
    readonly bytes: number,
    private readonly name: string,
  ) {}

  refusal(subject = 'the request body is'): PayloadTooLargeException {
    return new PayloadTooLargeException(
      `${subject} larger than ${this.bytes} bytes (${this.name})`,
    );
  }

  checkDeclared(request: Request): void {
    if (Number(request.headers['content-length']) > this.bytes) throw this.refusal();
  }

  /** Refuses on the headers alone, whoever the caller, unless the route has a limit of its own. */
  middleware(hasOwnLimit?: (request: Request) => boolean): RequestHandler {
    return (request, _response, next) => {
      if (!hasOwnLimit?.(request)) this.checkDeclared(request);
      next();
    };
  }
}
