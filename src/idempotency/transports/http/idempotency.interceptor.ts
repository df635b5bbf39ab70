import {
  Injectable,
  type CallHandler,
  type ExecutionContext,
  type NestInterceptor,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { Observable } from 'rxjs';
import { Activity } from '../../nest/activity.js';
import { Engine } from '../../core/engine.js';
import type { Caller } from '../../ports/model.js';
import type { Refusal } from '../../core/refusal.js';
import { ResolvedSettings } from '../../settings/resolved-settings.js';
import { Attempts, targetOf, type KeyedWrite } from './attempts.js';
import { Callers } from './callers.js';
import { useDictionaryMode } from './dictionary-mode.js';
import { prepareRefusal, type IdempotencyException } from './idempotency.exception.js';
import { KeyedWrites, type Exchange } from './keyed-writes.js';
import { bodyOf } from './request-body.js';
import { KEY_HEADER, putKeyInForce, sentKey } from './request-key.js';
import { isRead, RoutePolicies } from './route-policy.js';

/** The way in: sorts out the requests that a key applies to, and lets all others pass untouched. */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor {
  private readonly policies = new RoutePolicies();

  constructor(
    private readonly settings: ResolvedSettings,
    private readonly callers: Callers,
    private readonly attempts: Attempts,
    private readonly writes: KeyedWrites,
    private readonly engine: Engine,
    private readonly activity: Activity,
  ) {}

  intercept(
    context: ExecutionContext,
    next: CallHandler,
  ): Observable<unknown> | Promise<Observable<unknown>> {
    if (context.getType() !== 'http') return next.handle();
    const policy = this.policies.of(context);
    if (policy.keys === 'ignored') return next.handle();

    const request = context.getArgByIndex<Request>(0);
    const live = this.settings.live();
    const read = isRead(request.method);
    const listed = live.autoMethods.has(request.method);
    const needsKey = !read && (policy.keys === 'required' || (listed && live.autoGenerate));
    if (!needsKey && request.headers[KEY_HEADER] === undefined) return next.handle();
    if (!read && !listed && policy.keys === 'listed') return next.handle();

    useDictionaryMode(request);
    const sent = sentKey(request);
    const caller = sent.kind === 'none' && !needsKey ? undefined : this.callers.of(request);
    if (!caller) return next.handle();

    const response = context.getArgByIndex<Response>(1);
    if (sent.kind === 'bad') throw this.refuse(request, response, caller, sent);
    const key = sent.kind === 'key' ? sent.key : undefined;
    if (key === undefined && policy.keys === 'required') {
      throw this.refuse(request, response, caller, { code: 'key_required' });
    }
    if (key !== undefined && read) return this.read(request, response, next, caller, key);

    return new Observable((subscriber) => {
      const exchange = { request, response, next, subscriber };
      this.write(exchange, { request, caller, policy, live }, key).catch((error: unknown) =>
        subscriber.error(error),
      );
    });
  }

  private async read(
    request: Request,
    response: Response,
    next: CallHandler,
    caller: Caller,
    key: string,
  ): Promise<Observable<unknown>> {
    const refusal = await this.engine.checkRead({ ...caller, key });
    if (refusal) throw this.refuse(request, response, caller, refusal, key);
    putKeyInForce(request, key);
    return next.handle();
  }

  private async write(exchange: Exchange, write: KeyedWrite, sent?: string): Promise<void> {
    const { request, response } = exchange;
    const reading = bodyOf(request, this.settings.atBoot.maxComparedBody);
    const body = reading instanceof Promise ? await reading : reading;
    const key = sent ?? (await this.attempts.generateKey(write, body));
    if (typeof key !== 'string') throw this.refuse(request, response, write.caller, key);
    if (sent === undefined) response.setHeader('Idempotency-Key', key);
    await this.writes.serve(exchange, this.attempts.withKey(write, body, key));
  }

  private refuse(
    request: Request,
    response: Response,
    caller: Caller,
    refusal: Refusal,
    key = '',
  ): IdempotencyException {
    const endpoint = { method: request.method, path: targetOf(request).path };
    this.activity.emit({ type: 'refused', code: refusal.code, key, ...caller, ...endpoint });
    return prepareRefusal(response, refusal);
  }
}
