import { Injectable, type CallHandler } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { Subscriber } from 'rxjs';
import { Activity } from '../../nest/activity.js';
import { eventOf, nameOf, type Attempt } from '../../core/attempt.js';
import { Engine, type Result } from '../../core/engine.js';
import { causeOf } from '../../core/events.js';
import type { Route } from '../../core/route-outcome.js';
import type { Verdict } from '../../core/verdict.js';
import type { Patience } from '../../core/waiting-room.js';
import { ResolvedSettings } from '../../settings/resolved-settings.js';
import { useDictionaryMode } from './dictionary-mode.js';
import { prepareRefusal } from './idempotency.exception.js';
import { decodeFor, mute, REPLAYED_HEADER, sendReplay } from './replay.js';
import { isCutShort } from './request-body.js';
import { preferredWaitMs, putKeyInForce } from './request-key.js';
import { RouteRun } from './route-run.js';

/** A request, its response, the route behind the interceptor, and Nest waiting in front of it. */
export interface Exchange {
  readonly request: Request;
  readonly response: Response;
  readonly next: CallHandler;
  readonly subscriber: Subscriber<unknown>;
}

/** One pass of a request through the interceptor. Behind a `retry()` there are several. */
interface Pass {
  run?: RouteRun;
  done?: Promise<void>;
}

const PASS = Symbol('idempotency pass');

/** The status that proxies log for a request whose client left before it was taken up. */
const CLIENT_CLOSED_REQUEST = 499;

/** Takes a write through the engine, and answers the client with what came of it. */
@Injectable()
export class KeyedWrites {
  constructor(
    private readonly engine: Engine,
    private readonly settings: ResolvedSettings,
    private readonly activity: Activity,
  ) {}

  serve(exchange: Exchange, attempt: Attempt): Promise<void> {
    const response: Response & { [PASS]?: Pass } = exchange.response;
    const earlier = response[PASS];
    useDictionaryMode(response);
    const pass: Pass = (response[PASS] = {});
    const start = (): Promise<void> => this.execute(exchange, attempt, pass);
    // A second pass would else be refused for the claim of the first, and that be stored.
    earlier?.run?.makeWay();
    return (pass.done = earlier?.done?.then(start, start) ?? start());
  }

  private async execute(exchange: Exchange, attempt: Attempt, pass: Pass): Promise<void> {
    const { request, response, next, subscriber } = exchange;
    let run: RouteRun | undefined;
    const route: Route = () => {
      if (subscriber.closed || isCutShort(request)) {
        return Promise.resolve({ kind: 'failed', status: CLIENT_CLOSED_REQUEST });
      }
      putKeyInForce(request, attempt.id.key);
      run = pass.run = new RouteRun(request, response, this.settings.atBoot);
      this.activity.keysInFlight++;
      response.setHeader(REPLAYED_HEADER, 'false');
      run.start(next, subscriber);
      return run.outcome;
    };

    try {
      const result = await this.engine.execute(attempt, route, patienceOf(exchange));
      if (run || result.kind !== 'ran') this.report(attempt, result);
      if (!run) await answerInsteadOfRoute(exchange, result);
      else if (result.kind === 'ran') run.deliver();
      else await run.replace(() => answerAfterRoute(exchange, result));
    } catch (error) {
      if (!run) throw error;
      // Nest has already had its answer from the route, so there is no filter left to tell.
      this.activity.warn(`The answer to ${nameOf(attempt)} could not be sent: ${causeOf(error)}`);
      request.socket.destroy();
    } finally {
      if (run) this.activity.keysInFlight--;
      // The response outlives its answer, and would keep the run with all that it recorded.
      pass.run = undefined;
    }
  }

  private report(attempt: Attempt, result: Result): void {
    if (!this.activity.observed) return;
    const event = eventOf(attempt);
    if (result.kind === 'refuse') {
      this.activity.emit({ type: 'refused', code: result.refusal.code, ...event });
    } else {
      const type = result.kind === 'ran' ? 'ran' : 'replayed';
      this.activity.emit({ type, status: result.status, ...event });
    }
  }
}

function patienceOf({ request, response, subscriber }: Exchange): Patience | undefined {
  const waitMs = preferredWaitMs(request);
  return waitMs > 0 ? { waitMs, isGone: () => subscriber.closed || response.destroyed } : undefined;
}

async function answerInsteadOfRoute(exchange: Exchange, result: Result): Promise<void> {
  const { request, response, subscriber } = exchange;
  if (result.kind === 'refuse') throw prepareRefusal(response, result.refusal);
  if (result.kind === 'replay') {
    const decoding = decodeFor(request, result.content);
    const content = decoding ? await decoding : result.content;
    if (subscriber.closed) return;
    sendReplay(response, result.status, content);
  } else if (!subscriber.closed) {
    response.statusCode = result.status;
    mute(response);
  }
  // Nest takes an observable that ends without a value for an error.
  subscriber.next(undefined);
  subscriber.complete();
}

/** The route ran but did not commit, and by now Nest has no more part in the exchange. */
async function answerAfterRoute({ request, response }: Exchange, verdict: Verdict): Promise<void> {
  if (verdict.kind === 'replay') {
    const decoding = decodeFor(request, verdict.content);
    sendReplay(response, verdict.status, decoding ? await decoding : verdict.content);
    return;
  }
  const refusal = prepareRefusal(response, verdict.refusal);
  response.status(refusal.getStatus()).type('json').json(refusal.getResponse());
  mute(response);
}
