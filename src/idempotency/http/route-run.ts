import type { CallHandler } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { Subscriber } from 'rxjs';
import type { Answer } from '../core/answer-codec.js';
import type { RouteOutcome } from '../core/route-outcome.js';
import { HangUpShield } from './hang-up-shield.js';
import { isCutShort } from './request-body.js';
import { ResponseRecorder } from './response-recorder.js';

export interface RunLimits {
  readonly maxStoredBody: number;
  readonly lockMaxAge: number;
}

const SERVER_ERROR = 500;

/**
 * One run of a route, from its handler's start until its answer is let go. It has its own
 * subscription to the handler, which nothing outside can cancel.
 */
export class RouteRun {
  readonly outcome: Promise<RouteOutcome>;
  private conclude!: (outcome: RouteOutcome) => void;
  private concluded = false;
  private readonly recorder: ResponseRecorder;
  private readonly shield: HangUpShield;
  private readonly usualStatus: number;
  private handler: 'running' | 'emitting' | 'returned' | 'threw' = 'running';
  private error: unknown;
  private abandoned = false;
  private answerTimer?: NodeJS.Timeout;

  constructor(
    private readonly request: Request,
    response: Response,
    private readonly limits: RunLimits,
  ) {
    this.outcome = new Promise((resolve) => (this.conclude = resolve));
    this.usualStatus = response.statusCode;
    this.recorder = new ResponseRecorder(response, limits.maxStoredBody, (answer) =>
      this.onRecorded(answer),
    );
    this.shield = new HangUpShield(request, response, () => this.limitWaitForAnswer());
  }

  start(next: CallHandler, subscriber: Subscriber<unknown>): void {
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
        this.settle('threw');
        subscriber.error(error);
      },
      complete: () => {
        this.settle('returned');
        subscriber.complete();
      },
    });
  }

  /** Sends the route's own answer. */
  deliver(): void {
    this.shield.uncover();
    this.recorder.release();
    this.shield.lower();
  }

  /** Drops the route's answer, and has `send` write another if the client still awaits one. */
  async replace(send: () => void | Promise<void>): Promise<void> {
    if (this.abandoned) return;
    this.shield.uncover();
    this.recorder.discard();
    await send();
    this.shield.lower();
  }

  private settle(handler: 'returned' | 'threw'): void {
    this.handler = handler;
    if (this.abandoned) this.concludeUnanswered();
  }

  /**
   * An outer interceptor, such as a `timeout()`, has stopped waiting and will answer by itself.
   * That answer is not the route's: it goes straight out, and the key is held while the handler runs.
   */
  private abandon(): void {
    this.abandoned = true;
    this.recorder.restart();
    this.deliver();
  }

  /** A route that sees a hang-up in spite of the shield may never answer. */
  private limitWaitForAnswer(): void {
    if (this.concluded) return;
    this.answerTimer ??= setTimeout(() => {
      if (this.handler === 'running') this.answerTimer?.refresh();
      else this.concludeUnanswered();
    }, this.limits.lockMaxAge).unref();
  }

  /** A handler that succeeded must not run again, even though there is nothing to replay. */
  private concludeUnanswered(): void {
    if (this.handler === 'threw') this.fail(SERVER_ERROR);
    else this.finish({ kind: 'answered', answer: { status: this.usualStatus } });
  }

  private onRecorded(answer: Answer | undefined): void {
    // Nest 11 ends the response when a stream fails, as if the answer were whole.
    if (!answer || (answer.status < 400 && this.shield.source?.errored)) {
      this.recorder.spoil();
      return this.fail(SERVER_ERROR);
    }
    // Refusing half of a body says nothing about the whole, which the retry will bring.
    const failed = answer.status >= 500 || (answer.status >= 400 && isCutShort(this.request));
    if (failed) this.fail(answer.status);
    else this.finish({ kind: 'answered', answer, error: this.error });
  }

  private fail(status: number): void {
    this.finish({ kind: 'failed', status, error: this.error });
  }

  private finish(outcome: RouteOutcome): void {
    this.concluded = true;
    clearTimeout(this.answerTimer);
    this.conclude(outcome);
  }
}
