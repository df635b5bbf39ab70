import { Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext, RawBodyRequest } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { Config } from '../../config/config.js';
import { anonymousOf, contextOf } from '../../context/caller-context.js';
import { clientOf } from '../client-address.js';
import { hasBody, isRead } from '../request.js';
import { BodyPolicy } from '../route-marks.js';
import { BodyBudget } from './body-budget.js';
import { parseJsonBody } from './json-body.js';
import { decompressorFor, receive } from './receive.js';
import { SizeLimit } from './size-limit.js';

/** Room for the longest email and password, with every character escaped. */
const SMALL_BODY_BYTES = 32 * 1024;
/** Up to this size a body is too cheap to be worth a wait. */
const PARSED_AT_ONCE_BYTES = 8 * 1024;

/**
 * Refuses a write whose body is too large or unreadable, before its key is claimed. It leaves the
 * bytes in `rawBody` and the JSON in `body`. Middleware would read them before the caller is known.
 */
@Injectable()
export class BodyGuard implements CanActivate {
  readonly full: SizeLimit;
  private readonly small: SizeLimit;
  private readonly stallMs: number;
  private readonly budget: BodyBudget;

  constructor(
    config: Config,
    private readonly reflector: Reflector,
  ) {
    this.full = new SizeLimit(config.get('MAX_BODY_BYTES'), 'MAX_BODY_BYTES');
    const small = new SizeLimit(SMALL_BODY_BYTES, 'the limit of a route that needs no sign-in');
    this.small = small.bytes < this.full.bytes ? small : this.full;
    this.stallMs = config.get('STALL_TIMEOUT');
    this.budget = new BodyBudget(this.full.bytes);
  }

  canActivate(host: ExecutionContext): true | Promise<true> {
    const http = host.switchToHttp();
    const request = http.getRequest<Request>();
    if (isRead(request) || !hasBody(request)) return true;

    const marked = this.reflector.getAllAndOverride<'full' | 'small' | 'none' | undefined>(
      BodyPolicy,
      [host.getHandler(), host.getClass()],
    );
    const unsigned = anonymousOf(request) ? 'small' : 'none';
    const policy = marked ?? (contextOf(request) ? 'full' : unsigned);
    return policy === 'none' || this.read(request, http.getResponse<Response>(), this[policy]);
  }

  private async read(
    request: RawBodyRequest<Request>,
    response: Response,
    limit: SizeLimit,
  ): Promise<true> {
    limit.checkDeclared(request);
    const decompress = decompressorFor(request.headers['content-encoding'], limit);
    const client = clientOf(request);
    const charge = this.budget.meter(client, response);
    const sent = await receive(request, response, { limit, stallMs: this.stallMs, charge });

    const parse = (bytes: Buffer): void => {
      request.rawBody = bytes;
      request.body = parseJsonBody(bytes, request.headers['content-type']);
    };
    // A request can outlive its response, in the async context of its connection's timer.
    response.once('finish', () => (request.body = request.rawBody = undefined));
    const body = decompress ? (): Promise<Buffer> => decompress(sent) : sent;
    if (!decompress && sent.length <= PARSED_AT_ONCE_BYTES) parse(sent);
    else await this.budget.parseInTurn(client, response, body, parse);
    return true;
  }
}
