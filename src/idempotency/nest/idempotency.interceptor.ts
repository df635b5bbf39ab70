import { ClassSerializerInterceptor, Injectable } from '@nestjs/common';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import { finalize, from, mergeAll, type Observable } from 'rxjs';
import { Units } from '../core/units.js';
import { GraphqlTransport } from '../transports/graphql/graphql.transport.js';
import { HttpTransport } from '../transports/http/http.transport.js';
import { RpcTransport } from '../transports/rpc/rpc.transport.js';
import { Policies } from './policies.js';

/** The way in: hands each call, with its handler's policy, to the transport that it came by. */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor {
  private readonly messagesSeen = new WeakSet<ExecutionContext>();

  constructor(
    private readonly policies: Policies,
    private readonly units: Units,
    private readonly http: HttpTransport,
    private readonly graphql: GraphqlTransport,
    private readonly rpc: RpcTransport,
    private readonly config: ApplicationConfig,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const answer = this.dispatch(context, next);
    return this.units.tracking ? answer : answer.pipe(finalize(this.units.beginUntracked()));
  }

  hasMissed(context: ExecutionContext): boolean {
    return context.getType() === 'rpc' && !this.messagesSeen.has(context);
  }

  standIn(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return this.rpc.serve(context, next, this.policies.ofHandler(context));
  }

  private dispatch(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const type = context.getType<string>();
    if (type === 'http') return this.http.serve(context, next, this.policies.ofRoute(context));
    const policy = this.policies.ofHandler(context);
    const handler = policy ? this.serialized(context, next) : next;
    if (type === 'graphql') return this.graphql.serve(context, handler, policy);
    if (type !== 'rpc') return next.handle();
    this.messagesSeen.add(context);
    return this.standIn(context, handler);
  }

  /** A serializer further out would get a replay without its class, and so exclude nothing. */
  private serialized(context: ExecutionContext, next: CallHandler): CallHandler {
    const globals = this.config.getGlobalInterceptors();
    const outer = globals.slice(0, globals.indexOf(this));
    const serializer = outer.find((each) => each instanceof ClassSerializerInterceptor);
    if (!serializer) return next;
    return {
      handle: () => from(Promise.resolve(serializer.intercept(context, next))).pipe(mergeAll()),
    };
  }
}
