import type { CallHandler } from '@nestjs/common';
import type { Subscriber } from 'rxjs';
import type { Answer } from '../../core/answer-codec.js';
import type { Policy } from '../../core/policy.js';
import type { Outcome } from '../../core/result.js';
import { IdempotencyException } from '../idempotency.exception.js';
import type { Exchange } from './exchange.js';
import { HangUpShield } from './hang-up-shield.js';
import { isCutShort } from './request-body.js';
import { ResponseRecorder } from './response-recorder.js';
import { failure, outcomeOf } from './statuses.js';

/** The route behind the interceptor, and Nest waiting in front of it. */
export interface Route {
  readonly next: CallHandler;
  readonly subscriber: Subscriber<unknown>;
  readonly policy: Policy;
  readonly limits: { readonly maxStoredBody: number; readonly lockMaxAge: number };
}

const SERVER_ERROR = 500;
const TIMEOUT_STATUSES = [408, 503, 504];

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
        if (error instanceof IdempotencyException) this.exchange.markRefused(error.code);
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
    else this.finish(outcomeOf({ status: this.usualStatus }, undefined, this.route.policy));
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
    else this.finish(outcomeOf(answer, this.error, this.route.policy));
  }

  private fail(status: number, doneWith?: number): void {
    this.finish(failure(status, this.error, doneWith));
  }

  private finish(outcome: Outcome): void {
    this.concluded = true;
    clearTimeout(this.answerTimer);
    this.conclude(outcome);
  }
}

function isSecondAnswer(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'ERR_HTTP_HEADERS_SENT';
}
