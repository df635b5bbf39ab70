import type { CallHandler, NestInterceptor } from '@nestjs/common';
import { tap, type Subscriber } from 'rxjs';
import type { Answer } from '../../core/answer-codec.js';
import type { Policy } from '../../core/policy.js';
import type { Outcome } from '../../core/result.js';
import { IdempotencyException, mayStillBeRunning } from '../idempotency.exception.js';
import { REPLAYED_HEADER, type Exchange } from './exchange.js';
import { HangUpShield } from './hang-up-shield.js';
import { isCutShort } from './request-body.js';
import { ResponseRecorder } from './response-recorder.js';

/** The route behind the interceptor, and Nest waiting in front of it. */
export interface Route {
  readonly next: CallHandler;
  readonly subscriber: Subscriber<unknown>;
  readonly policy: Policy;
  readonly limits: { readonly maxStoredBody: number; readonly lockMaxAge: number };
}

const SERVER_ERROR = 500;
const TIMEOUT_STATUSES = [408, 503, 504];

const runningHandlers = new WeakSet<object>();

/**
 * The innermost interceptor of a route. Only there can a handler that has thrown be told from one
 * that another interceptor has given up on, and whose later writes must be refused.
 */
export const HANDLER_WATCH: NestInterceptor = {
  intercept(context, next) {
    const request = context.getArgByIndex<object>(0);
    const end = (): void => void runningHandlers.delete(request);
    runningHandlers.add(request);
    return next.handle().pipe(tap({ next: end, error: end, complete: end }));
  },
};

/**
 * One run of a route, from its handler's start until its answer is let go. It has its own
 * subscription to the handler, which nothing outside can cancel.
 */
export class RouteRun {
  private readonly outcome: Promise<Outcome>;
  private conclude!: (outcome: Outcome) => void;
  private concluded = false;
  private readonly recorder: ResponseRecorder;
  private readonly shield: HangUpShield;
  private readonly usualStatus: number;
  private handler: 'running' | 'emitting' | 'returned' | 'threw' = 'running';
  private error: unknown;
  /** Who has answered the client in the route's stead, if anybody has. */
  private abandonedBy?: 'interceptor' | 'middleware';
  private answerTimer?: NodeJS.Timeout;

  constructor(
    private readonly exchange: Exchange,
    private readonly route: Route,
  ) {
    const { incoming, outgoing } = exchange;
    this.outcome = new Promise((resolve) => (this.conclude = resolve));
    this.usualStatus = outgoing.statusCode;
    const onAnswered = exchange.hold();
    const { maxStoredBody } = route.limits;
    this.recorder = new ResponseRecorder(outgoing, exchange.headers(), maxStoredBody, (answer) => {
      onAnswered?.();
      this.onRecorded(answer);
    });
    this.shield = new HangUpShield(incoming, outgoing, () => this.limitWaitForAnswer());
  }

  start(): Promise<Outcome> {
    const { next, subscriber } = this.route;
    subscriber.add(() => {
      if (this.handler === 'running' && !this.concluded) this.abandon();
    });
    next.handle().subscribe({
      next: (value) => {
        // An operator such as `first()` lets go while it takes the value, which is no abandoning.
        this.handler = 'emitting';
        subscriber.next(value);
        this.handler = 'running';
      },
      error: (error: unknown) => {
        this.error = error;
        this.recorder.restart();
        if (error instanceof IdempotencyException) this.markRefused(error);
        // A handler that only failed to answer a client who had been answered has done its work.
        this.settle(this.abandonedBy && isSecondAnswer(error) ? 'returned' : 'threw');
        subscriber.error(error);
      },
      complete: () => {
        this.settle('returned');
        subscriber.complete();
      },
    });
    return this.outcome;
  }

  /** Sends the route's own answer. */
  deliver(): void {
    this.shield.uncover();
    this.recorder.release();
    this.shield.lower();
  }

  /** Drops the route's answer, and has `send` write another if the client still awaits one. */
  replace(send: () => void): void {
    if (this.abandonedBy) return;
    this.shield.uncover();
    this.recorder.discard();
    send();
    this.shield.lower();
  }

  /** An outer interceptor, such as a `retry()`, is sending the request through once more. */
  supersede(): void {
    if (this.concluded) return;
    this.abandon();
    if (this.handler === 'returned' || this.handler === 'threw') this.concludeUnanswered();
  }

  /** A refusal that is not stored looks the same, whether the engine or a workflow has made it. */
  private markRefused({ code, releasesKey }: IdempotencyException): void {
    const { exchange } = this;
    exchange.markRefused(code);
    if (releasesKey && !exchange.outgoing.headersSent)
      exchange.outgoing.removeHeader(REPLAYED_HEADER);
  }

  private settle(handler: 'returned' | 'threw'): void {
    this.handler = handler;
    if (this.abandonedBy) this.concludeUnanswered();
  }

  /**
   * An outer interceptor, such as a `timeout()`, has stopped waiting and will answer by itself.
   * That answer is not the route's: it goes straight out, and the key is held while the handler runs.
   */
  private abandon(): void {
    this.abandonedBy ??= 'interceptor';
    this.recorder.restart();
    this.deliver();
  }

  /** A route that sees a hang-up in spite of the shield may never answer. */
  private limitWaitForAnswer(): void {
    if (this.concluded) return;
    this.answerTimer ??= setTimeout(() => {
      if (this.handler === 'running') this.answerTimer?.refresh();
      else this.concludeUnanswered();
    }, this.route.limits.lockMaxAge).unref();
  }

  /** A handler that succeeded must not run again, even though there is nothing to replay. */
  private concludeUnanswered(): void {
    if (this.handler === 'threw') this.fail(SERVER_ERROR);
    // The timeout may have been the route's own, so with a ledger nothing is committed.
    else if (this.abandonedBy === 'middleware') this.fail(SERVER_ERROR, this.usualStatus);
    else this.accept({ status: this.usualStatus });
  }

  private onRecorded(answer: Answer | undefined): void {
    // Nest 11 ends the response when a stream fails, as if the answer were whole.
    if (!answer || (answer.status < 400 && this.shield.source?.errored)) {
      this.recorder.markBroken();
      this.fail(SERVER_ERROR, this.handler === 'returned' ? this.usualStatus : undefined);
    } else if (this.handler === 'running' && TIMEOUT_STATUSES.includes(answer.status)) {
      setImmediate(() => this.onTimeoutAnswer(answer));
    } else {
      this.accept(answer);
    }
  }

  /** A handler returns right after its own answer. One that goes on was overtaken by middleware. */
  private onTimeoutAnswer(answer: Answer): void {
    if (this.handler !== 'running') return this.accept(answer);
    this.abandonedBy = 'middleware';
    this.deliver();
  }

  private accept(answer: Answer): void {
    // Refusing half of a body says nothing about the whole, which the retry will bring.
    const refusedHalf =
      answer.status >= 400 && this.shield.clientGone && isCutShort(this.exchange.incoming);
    if (refusedHalf) this.fail(answer.status);
    else this.finish(this.outcomeOf(answer));
  }

  /** What a status means to the engine: is the answer kept, and do the route's writes commit? */
  private outcomeOf(answer: Answer): Outcome {
    const { error } = this;
    const { status } = answer;
    const { policy } = this.route;
    const handler = this.handlerState(status);
    if (
      releasesKey(status, policy) ||
      (error instanceof IdempotencyException && error.releasesKey)
    ) {
      return { kind: 'failed', status, error, handler };
    }
    // A route with no decorator must do with a key what it does without, where a 4xx undoes nothing.
    const keeps4xx = policy.keys === 'listed' || policy.commitOn?.includes(status) === true;
    const keepsWrites = status < 400 || (keeps4xx && !this.wasGivenUpOn);
    return { kind: 'answered', answer, keepsWrites, error, handler };
  }

  private get wasGivenUpOn(): boolean {
    return this.error !== undefined && runningHandlers.has(this.exchange.request);
  }

  /** A handler that answers with a time-out of its own has usually left the slow part running. */
  private handlerState(status: number): 'ended' | 'cut off' | undefined {
    if (this.wasGivenUpOn || mayStillBeRunning(this.error)) return 'cut off';
    return status === 408 || status === 504 ? undefined : 'ended';
  }

  /** `doneWith` is the status of a handler that did its work, if only its answer failed. */
  private fail(status: number, doneWith?: number): void {
    const failure = { status, error: this.error, handler: this.handlerState(status) };
    this.finish(
      doneWith === undefined
        ? { kind: 'failed', ...failure }
        : { kind: 'unanswered', doneWith, ...failure },
    );
  }

  private finish(outcome: Outcome): void {
    this.concluded = true;
    clearTimeout(this.answerTimer);
    this.conclude(outcome);
  }
}

function releasesKey(status: number, { retryOn, commitOn, releasesOn4xx }: Policy): boolean {
  if (status >= 500 || retryOn?.includes(status)) return true;
  return status >= 400 && releasesOn4xx === true && !commitOn?.includes(status);
}

function isSecondAnswer(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'ERR_HTTP_HEADERS_SENT';
}
