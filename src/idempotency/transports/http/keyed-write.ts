import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import type { HttpException } from '@nestjs/common';
import Negotiator from 'negotiator';
import type { AnswerContent, HeaderLines } from '../../core/answer-codec.js';
import { causeOf, type Reporter } from '../../core/events.js';
import type { Outcome, Result, Work } from '../../core/result.js';
import { putKeyInForce } from '../attempts.js';
import { exceptionFor } from '../idempotency.exception.js';
import { REPLAYED_HEADER, type Exchange } from './exchange.js';
import { isCutShort } from './request-body.js';
import { RouteRun, type Route } from './route-run.js';

const LATEST = Symbol('latest keyed write');

/** The status that proxies log for a request whose client left before it was taken up. */
const CLIENT_CLOSED_REQUEST = 499;

/** One pass of a request through the engine, to its answer. Behind a `retry()` there are several. */
export class KeyedWrite {
  private run?: RouteRun;
  private done?: Promise<void>;

  constructor(
    private readonly exchange: Exchange,
    private readonly route: Route,
    /** Absent for a decorated route without one, which only runs in a transaction. */
    private readonly key: string | undefined,
  ) {}

  serve(execute: (work: Work) => Promise<Result>, reporter: Reporter): Promise<void> {
    const response = this.exchange.outgoing as { [LATEST]?: KeyedWrite };
    const earlier = response[LATEST];
    response[LATEST] = this;
    const start = async (): Promise<void> => {
      try {
        await this.answer(await execute(() => this.startRoute()));
      } catch (error) {
        if (!this.run) throw error;
        // Nest has already had its answer from the route, so there is no filter left to tell.
        reporter.warn(
          `The answer of ${this.route.policy.name} could not be sent: ${causeOf(error)}`,
        );
        this.exchange.incoming.socket.destroy();
      } finally {
        // The response outlives its answer, and would keep the run with all that it recorded.
        if (response[LATEST] === this) response[LATEST] = undefined;
      }
    };
    // An outer `retry()` sends the request through again. End the first pass now, or the second
    // would find the key claimed and store a 409.
    earlier?.run?.supersede();
    return (this.done = earlier?.done?.then(start, start) ?? start());
  }

  private startRoute(): Promise<Outcome> {
    const { exchange, route } = this;
    if (route.subscriber.closed || isCutShort(exchange.incoming))
      return Promise.resolve({ kind: 'skipped' });
    this.run = new RouteRun(exchange, route);
    if (this.key !== undefined) {
      putKeyInForce(exchange.request, this.key);
      exchange.outgoing.setHeader(REPLAYED_HEADER, 'false');
    }
    return this.run.start();
  }

  private answer(result: Result): void | Promise<void> {
    const { run, exchange } = this;
    if (result.kind === 'replayed') {
      const decoding = decodeFor(exchange.incoming, result.content);
      if (decoding) return decoding.then((content) => this.answer({ ...result, content }));
      return this.sendInstead(() => sendReplay(exchange, result.status, result.content));
    }
    if (result.kind === 'ran') {
      if (run) return run.deliver();
      return this.sendInstead(() => {
        exchange.outgoing.statusCode = CLIENT_CLOSED_REQUEST;
        exchange.mute();
      });
    }

    const exception = exceptionFor(result);
    const mark = (): void => {
      if (result.kind === 'refused') exchange.markRefused(result.refusal.code);
    };
    if (!run) {
      mark();
      throw exception;
    }
    run.replace(() => {
      mark();
      sendException(exchange, exception);
    });
  }

  /** Sends a response in place of the route's, unless an outer interceptor has sent one. */
  private sendInstead(send: () => void): void {
    const { subscriber } = this.route;
    if (this.run) return this.run.replace(send);
    if (subscriber.closed) return;
    this.exchange.takeOver();
    send();
    // Nest takes an observable that ends without a value for an error.
    subscriber.next(undefined);
    subscriber.complete();
  }
}

const DECODERS: Partial<Record<string, (body: Buffer) => Promise<Buffer>>> = {
  gzip: promisify(unzip),
  deflate: promisify(unzip),
  br: promisify(brotliDecompress),
};

function sendReplay(exchange: Exchange, status: number, content: AnswerContent): void {
  exchange.outgoing.setHeader(REPLAYED_HEADER, 'true');
  send(exchange, status, content);
}

/** For a refusal after the route has run, when Nest's exception filters can no longer be reached. */
function sendException(exchange: Exchange, exception: HttpException): void {
  send(exchange, exception.getStatus(), {
    headers: [['content-type', 'application/json; charset=utf-8']],
    body: Buffer.from(JSON.stringify(exception.getResponse())),
  });
}

/**
 * Undoes the first answer's compression for a client that doesn't accept it.
 * Undefined, as nearly always, if the answer can be sent as it is.
 */
function decodeFor(
  request: IncomingMessage,
  content: AnswerContent,
): Promise<AnswerContent> | undefined {
  const header = (wanted: string): string | undefined =>
    content.headers.find(([name]) => name === wanted)?.[1].toLowerCase();
  const encoding = header('content-encoding');
  if (encoding === undefined || new Negotiator(request).encoding([encoding])) return undefined;
  // A client that says nothing takes any encoding, unless the route chose by what clients say.
  const negotiated = header('vary')?.includes('accept-encoding');
  if (request.headers['accept-encoding'] === undefined && !negotiated) return undefined;
  const headers = content.headers.filter(([name]) => name !== 'content-encoding');
  return DECODERS[encoding]?.(content.body).then(
    (body) => ({ headers, body }),
    () => content,
  );
}

function send(exchange: Exchange, status: number, { headers, body }: AnswerContent): void {
  const { outgoing } = exchange;
  outgoing.statusCode = status;
  applyStoredHeaders(outgoing, headers);
  outgoing.end(body);
  exchange.mute();
}

function applyStoredHeaders(response: ServerResponse, lines: HeaderLines): void {
  let previous: string | undefined;
  for (const [name, value] of lines) {
    if (name === previous) response.appendHeader(name, value);
    else response.setHeader(name, value);
    previous = name;
  }
}
