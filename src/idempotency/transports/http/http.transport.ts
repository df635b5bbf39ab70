import type { IncomingHttpHeaders, IncomingMessage, Server } from 'node:http';
import {
  Injectable,
  VersioningType,
  type CallHandler,
  type ExecutionContext,
} from '@nestjs/common';
import { ApplicationConfig, type AbstractHttpAdapter } from '@nestjs/core';
import { defer, mergeMap, Observable, tap, type Subscriber } from 'rxjs';
import type { KeyUse } from '../../core/attempt.js';
import { Engine } from '../../core/engine.js';
import { Reporter } from '../../core/events.js';
import { idOf, type Owner } from '../../core/owner.js';
import { identify, ownerWithoutKey, type Arrival, type Policy } from '../../core/policy.js';
import type { Refusal } from '../../core/refusal.js';
import { refused, type Result, type Work } from '../../core/result.js';
import { WorkContexts } from '../../core/work-context.js';
import { ResolvedSettings } from '../../settings/resolved-settings.js';
import { Attempts, preferredWait, putKeyInForce } from '../attempts.js';
import { Callers, type HostRequest } from '../callers.js';
import { IdempotencyException } from '../idempotency.exception.js';
import {
  exchangeOf,
  useDictionaryModeOnArrival,
  type Exchange,
  type FastifyHooks,
} from './exchange.js';
import { KeyedWrite } from './keyed-write.js';
import type { BodyLimits } from './read-ahead.js';
import { bodyOf, SMALL_BODY_BYTES, watchBody } from './request-body.js';
import { KEY_HEADER, sentKey } from '../../core/key.js';

const skipped = new WeakSet<object>();

/**
 * Does for one request what `@SkipIdempotency()` does for a route: no key is honoured or generated.
 * Call it in middleware or a guard, with the request that guards get.
 */
export function skipIdempotencyFor(request: object): void {
  skipped.add(request);
}

const WHOLE_BODY: BodyLimits = { compared: Infinity, inMemory: 128 * 1024 * 1024 };
const ANY_BODY: BodyLimits = { compared: Infinity, inMemory: SMALL_BODY_BYTES };

export function isRead(method: string): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
}

/** Sends the HTTP requests that have a key through the engine, and lets all others pass. */
@Injectable()
export class HttpTransport {
  /** Set while the process waits for running work before it exits. New keys then get 503. */
  draining = false;

  constructor(
    private readonly settings: ResolvedSettings,
    private readonly callers: Callers,
    private readonly attempts: Attempts,
    private readonly engine: Engine,
    private readonly contexts: WorkContexts,
    private readonly reporter: Reporter,
    private readonly config: ApplicationConfig,
  ) {}

  serve(context: ExecutionContext, next: CallHandler, policy: Policy): Observable<unknown> {
    const request = context.getArgByIndex<HostRequest>(0);
    if (policy.keys === 'ignored' || skipped.has(request)) return this.pass(context, next, policy);
    const { method } = request;
    const live = this.settings.live();
    const read = isRead(method);
    const listed = live.autoMethods.has(method);
    const generates = listed && live.autoGenerate && policy.compare !== false;
    const needsKey = !read && (policy.keys === 'required' || generates);
    const mayHaveKey = policy.key !== undefined || Boolean(request.headers[KEY_HEADER]);
    const isHonoured = (read && live.autoMethods.size > 0) || listed || policy.keys !== 'listed';
    if (!isHonoured || !(needsKey || mayHaveKey))
      return this.serveWithoutKey(context, next, policy);

    const exchange = exchangeOf(context);
    if (!read) exchange.prepare();
    const arrival: Arrival = {
      subject: request,
      ...this.callers.senderOf(request),
      sentKey: sentKey(exchange.incoming),
      isRead: read,
      generates,
    };
    const identity = identify(policy, arrival);
    if (!identity) return this.serveWithoutKey(context, next, policy);
    exchange.exposeHeaders();
    const { owner, key = '', refusal } = identity;
    const use = { id: idOf(owner, key), request: { method, path: exchange.target.path } };
    if (refusal) throw this.refuse(exchange, use, refusal);
    if (read)
      return defer(() => this.read(exchange, use)).pipe(
        mergeMap(() => this.pass(context, next, policy)),
      );
    if (this.draining) throw this.refuse(exchange, use, { code: 'store_unavailable' });

    return new Observable((subscriber) => {
      this.write(exchange, next, subscriber, policy, arrival, use).catch((error: unknown) =>
        subscriber.error(error),
      );
    });
  }

  attachTo(adapter: AbstractHttpAdapter): void {
    // This runs before any error handler, where a `liveSettings()` that threw would end the process.
    const watch = (request: IncomingMessage): void => {
      const hasKey = request.headers[KEY_HEADER] !== undefined;
      if (hasKey || this.settings.current.autoGenerate) watchBody(request);
    };
    if (adapter.getType() === 'express') {
      const server = adapter.getHttpServer() as Server;
      useDictionaryModeOnArrival(server.prependListener('request', watch));
    } else {
      adapter.getInstance<FastifyHooks>().addHook('onRequest', (request, _reply, done) => {
        watch(request.raw);
        done();
      });
    }
    if (this.contexts.tracking) this.followRequests(adapter);
  }

  /** Makes a `run` in a guard or an outer interceptor its request's caller's too. */
  private followRequests(adapter: AbstractHttpAdapter): void {
    const follow = (request: HostRequest, _response: unknown, next: () => void): void =>
      this.contexts.enter({ caller: () => this.callers.of(request) }, next);
    if (adapter.getType() === 'express') adapter.use(follow);
    else adapter.getInstance<FastifyHooks>().addHook('preHandler', follow);
  }

  /** With a ledger, a decorated route runs in a transaction whether or not a key came. */
  private serveWithoutKey(
    context: ExecutionContext,
    next: CallHandler,
    policy: Policy,
  ): Observable<unknown> {
    const { engine } = this;
    const request = context.getArgByIndex<HostRequest>(0);
    if (!engine.hasLedger || policy.keys === 'listed' || isRead(request.method)) {
      return this.pass(context, next, policy);
    }
    const exchange = exchangeOf(context);
    exchange.prepare();
    const caller = (): Owner => this.ownerOf(request, policy);
    const steps = this.attempts.ofStepsWithoutKey(
      policy,
      { method: request.method, path: exchange.target.path },
      caller,
    );
    const execute = (work: Work): Promise<Result> =>
      steps
        ? engine.execute(steps, work)
        : engine.executeWithoutKey(policy.name, () => this.contexts.enter({ caller }, work));
    return new Observable((subscriber) => {
      const route = { next, subscriber, policy, limits: this.settings.atBoot };
      new KeyedWrite(exchange, route, undefined)
        .serve(execute, this.reporter)
        .catch((error: unknown) => subscriber.error(error));
    });
  }

  private ownerOf(request: HostRequest, policy: Policy): Owner {
    return ownerWithoutKey(policy, { subject: request, caller: this.callers.of(request) });
  }

  /** A `run` inside a request without a key is still that caller's, and may be refused. */
  private pass(context: ExecutionContext, next: CallHandler, policy: Policy): Observable<unknown> {
    if (!this.contexts.tracking) return next.handle();
    const request = context.getArgByIndex<HostRequest>(0);
    const caller = (): Owner => this.ownerOf(request, policy);
    const error = (thrown: unknown): void => {
      if (thrown instanceof IdempotencyException) exchangeOf(context).markRefused(thrown.code);
    };
    return this.contexts.enter({ caller }, () => next.handle()).pipe(tap({ error }));
  }

  private async read(exchange: Exchange, use: KeyUse): Promise<void> {
    const refusal = await this.engine.checkRead(use);
    if (refusal) throw this.refuse(exchange, use, refusal);
    putKeyInForce(exchange.request, use.id.key);
  }

  private async write(
    exchange: Exchange,
    next: CallHandler,
    subscriber: Subscriber<unknown>,
    policy: Policy,
    arrival: Arrival,
    use: KeyUse,
  ): Promise<void> {
    const { engine, attempts, reporter, settings } = this;
    const { incoming, outgoing } = exchange;
    let chosen = attempts.chosenParameters(policy, arrival);
    if (!chosen) {
      const body = bodyOf(exchange, this.bodyLimits(policy, use));
      chosen = { query: exchange.target.query, body: body instanceof Promise ? await body : body };
    }
    const headers = (arrival.headers ?? '') + this.versionOf(exchange.request);
    const parameters = { query: chosen.query, body: chosen.body, headers };
    if (use.id.key === '') {
      const key = await attempts.generateKey(use, parameters, preconditionsOf(incoming.headers));
      if (typeof key !== 'string') throw this.refuse(exchange, use, key);
      outgoing.setHeader('Idempotency-Key', key);
      use = { ...use, id: { ...use.id, key } };
    }
    const wait = preferredWait(incoming, () => subscriber.closed || outgoing.destroyed);
    const attempt = attempts.create(use, parameters, policy, wait);
    const route = { next, subscriber, policy, limits: settings.atBoot };
    await new KeyedWrite(exchange, route, attempt.id.key).serve(
      async (work) => this.callers.redacted(exchange.request, await engine.execute(attempt, work)),
      reporter,
    );
  }

  private bodyLimits(policy: Policy, use: KeyUse): BodyLimits {
    if (policy.compare === 'whole') return WHOLE_BODY;
    const { maxComparedBody } = this.settings.atBoot;
    if (maxComparedBody < Infinity) return { compared: maxComparedBody, inMemory: maxComparedBody };
    const generatesKey = use.id.key === '';
    return generatesKey ? { ...ANY_BODY, compared: SMALL_BODY_BYTES } : ANY_BODY;
  }

  /** The API version that a request asks for, where that is not in its path. */
  private versionOf(request: HostRequest): string {
    const versioning = this.config.getVersioning();
    let version: unknown;
    if (versioning?.type === VersioningType.HEADER) {
      version = request.headers[versioning.header.toLowerCase()];
    } else if (versioning?.type === VersioningType.MEDIA_TYPE) {
      version = request.headers.accept?.split(versioning.key)[1]?.split(/[;,]/)[0];
    } else if (versioning?.type === VersioningType.CUSTOM) version = versioning.extractor(request);
    return version ? `\nversion:${JSON.stringify(version)}` : '';
  }

  private refuse(exchange: Exchange, use: KeyUse, refusal: Refusal): IdempotencyException {
    this.engine.report(use, refused(refusal));
    exchange.markRefused(refusal.code);
    return new IdempotencyException(refusal);
  }
}

/** `If-Match` has no label, because stored keys were generated from its bare value. */
function preconditionsOf(headers: IncomingHttpHeaders): string[] {
  const labelled = (name: string): string | undefined =>
    headers[name] === undefined ? undefined : `${name}:${String(headers[name])}`;
  const values = [headers['if-match'], labelled('if-none-match'), labelled('if-unmodified-since')];
  return values.filter((value) => value !== undefined);
}
