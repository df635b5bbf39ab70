import { HttpException, HttpStatus } from '@nestjs/common';

/** The 503's body. `limit` is a name in docs/cms/configuration.md. */
export function overloadedBy(limit: string): { error: string; limit: string } {
  return { error: 'the server is overloaded; try again', limit };
}

export class Overloaded extends HttpException {
  constructor(limit: string) {
    super(overloadedBy(limit), HttpStatus.SERVICE_UNAVAILABLE);
  }
}
