import { AsyncResource } from 'node:async_hooks';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { BadRequestException, Injectable, ServiceUnavailableException } from '@nestjs/common';
import type { ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, RequestHandler } from 'express';
import { skipIdempotencyFor } from '../../../idempotency/index.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { Irreversible } from '../../platform/http/route-marks.js';
import { isRead } from '../../platform/http/request.js';
import { randomToken } from '../../platform/secrets/tokens.js';
import { Listeners, type Api } from '../../platform/server/listeners.js';
import type { Headers } from '../capture.dto.js';
import { BodyStart } from '../recording/body-start.js';
import type { RawAnswer } from '../recording/kept-answer.js';

const TICKET_HEADER = 'x-replay-ticket';
const ANSWER_WITHIN_MS = 60_000;

export interface Replay {
  readonly api: Api;
  readonly method: string;
  readonly path: string;
  readonly headers: Headers;
  readonly body: string;
  readonly isDryRun: boolean;
}

interface PendingReplay {
  readonly isDryRun: boolean;
  /** Goes on in the asynchronous context of the sender. */
  readonly resume: (next: () => void) => void;
  refusal?: Error;
}

/**
 * Sends a request to this process's own port, so that it passes all that any request does. A
 * one-time ticket lets the receiving side run it with no key, in the sender's transaction.
 */
@Injectable()
export class Loopback {
  private readonly tickets = new Map<string, PendingReplay>();
  private readonly arrived = new WeakMap<Request, PendingReplay>();

  constructor(
    private readonly listeners: Listeners,
    private readonly reflector: Reflector,
  ) {}

  async send(replay: Replay): Promise<RawAnswer> {
    const ticket = randomToken();
    const resume = AsyncResource.bind((next: () => void) => next());
    const pending: PendingReplay = { isDryRun: replay.isDryRun, resume };
    this.tickets.set(ticket, pending);
    const answer = await this.exchange(replay, ticket)
      .catch((error: unknown) => {
        throw new ServiceUnavailableException(`the replay got no answer: ${messageOf(error)}`);
      })
      .finally(() => this.tickets.delete(ticket));
    if (pending.refusal) throw pending.refusal;
    return answer;
  }

  /** Comes after whatever else sets the request's database scope. */
  middleware(): RequestHandler {
    return (request, _response, next) => {
      const ticket = request.headers[TICKET_HEADER];
      if (typeof ticket !== 'string') {
        next();
        return;
      }
      const pending = this.tickets.get(ticket);
      // A dry run that came late must not be taken for an ordinary write.
      if (!pending)
        throw new BadRequestException('X-Replay-Ticket names no replay that is running');
      this.tickets.delete(ticket);
      this.arrived.set(request, pending);
      skipIdempotencyFor(request);
      pending.resume(next);
    };
  }

  /** Whether the request is a replay. Throws for a dry run of a route that can't be undone. */
  admits(request: Request, route: ExecutionContext): boolean {
    const pending = this.arrived.get(request);
    if (!pending?.isDryRun || isRead(request)) return pending !== undefined;
    const targets = [route.getHandler(), route.getClass()];
    const reason = this.reflector.getAllAndOverride<string | undefined>(Irreversible, targets);
    if (reason === undefined) return true;
    const message = `dry_run is refused, since this route can't be undone: ${reason}`;
    throw (pending.refusal = ValidationFailed.of('dry_run', 'irreversible', message));
  }

  private async exchange(replay: Replay, ticket: string): Promise<RawAnswer> {
    const { api, method, path, headers, body } = replay;
    const length = body === '' ? {} : { 'content-length': Buffer.byteLength(body) };
    const sent = httpRequest({
      ...this.listeners.addressOf(api),
      method,
      path,
      headers: { ...headers, ...length, [TICKET_HEADER]: ticket },
      agent: false,
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    });
    // As bytes, or Node would write the headers in the encoding of the body.
    sent.end(Buffer.from(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    // From here on the response fails with it.
    sent.on('error', () => undefined);
    const start = new BodyStart();
    for await (const chunk of response) start.add(chunk as Buffer);
    return { status: response.statusCode ?? 0, headers: response.headers, body: start };
  }
}
