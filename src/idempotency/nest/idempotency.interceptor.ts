import {
  ClassSerializerInterceptor,
  Inject,
  Injectable,
  Optional,
  type CallHandler,
  type ExecutionContext,
  type NestInterceptor,
  type Type,
} from '@nestjs/common';
import { INTERCEPTORS_METADATA, SSE_METADATA } from '@nestjs/common/constants.js';
import { ApplicationConfig } from '@nestjs/core';
import { finalize, from, mergeAll, type Observable } from 'rxjs';
import type { Policy } from '../core/policy.js';
import { WorkContexts } from '../core/work-context.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { GraphqlTransport } from '../transports/graphql/graphql.transport.js';
import { HttpTransport } from '../transports/http/http.transport.js';
import { markingOf, methodOf, SKIPPED, type Marking } from '../transports/marking.js';
import { RpcTransport } from '../transports/rpc/rpc.transport.js';

export interface HandlerPolicies {
  readonly route: Policy;
  /** The policy for GraphQL and RPC, where only a decorated handler honours keys. */
  readonly marked?: Policy;
}

const UNMARKED: Marking = { keys: 'listed', secret: false };

/** Reads each handler's metadata once. Classes can inherit a handler, so both are the key. */
@Injectable()
export class Policies {
  private readonly byClass = new WeakMap<object, Map<object, HandlerPolicies>>();

  constructor(@Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions<unknown>) {}

  ofRoute(context: ExecutionContext): Policy {
    return this.of(context.getClass(), context.getHandler()).route;
  }

  ofHandler(context: ExecutionContext): Policy | undefined {
    return this.of(context.getClass(), context.getHandler()).marked;
  }

  of(type: Type, handler: object): HandlerPolicies {
    return this.byClass.get(type)?.get(handler) ?? this.read(type, handler);
  }

  private read(type: Type, handler: object): HandlerPolicies {
    const inherited = markingOf(type) ?? UNMARKED;
    const isStream = Reflect.hasMetadata(SSE_METADATA, handler);
    const method = methodOf(type, handler);
    const marking = isStream ? SKIPPED : (method.marking ?? inherited);
    const name = `${type.name}.${method.name}`;
    const own: Policy = { ...marking, name, secret: marking.secret || inherited.secret };
    const { options } = this;
    const policies = {
      route: {
        ...own,
        key: own.key ?? options.key?.bind(options),
        retryOn: own.retryOn ?? options.retryOn,
        commitOn: own.commitOn ?? options.commitOn,
      },
      marked: own.keys === 'optional' || own.keys === 'required' ? own : undefined,
    };
    const ofClass = this.byClass.get(type) ?? new Map<object, HandlerPolicies>();
    this.byClass.set(type, ofClass.set(handler, policies));
    return policies;
  }
}

/** Passes each call, with its handler's policy, to the transport for its kind: HTTP, GraphQL or RPC. */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor {
  private readonly messagesSeen = new WeakSet<ExecutionContext>();

  constructor(
    private readonly policies: Policies,
    private readonly contexts: WorkContexts,
    private readonly http: HttpTransport,
    private readonly graphql: GraphqlTransport,
    private readonly rpc: RpcTransport,
    private readonly config: ApplicationConfig,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const answer = this.dispatch(context, next);
    return this.contexts.tracking ? answer : answer.pipe(finalize(this.contexts.beginUntracked()));
  }

  hasNotSeen(context: ExecutionContext): boolean {
    return context.getType() === 'rpc' && !this.messagesSeen.has(context);
  }

  interceptMessage(context: ExecutionContext, next: CallHandler): Observable<unknown> {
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
    return this.interceptMessage(context, handler);
  }

  /** Serializes before storing. An outer serializer would get a replay as a plain object, and exclude nothing. */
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

/** Nest skips global interceptors in `connectMicroservice()`, so decorated classes get this one too. */
@Injectable()
class ClassInterceptor implements NestInterceptor {
  /** Absent in a test of a controller alone. */
  constructor(
    @Optional() @Inject(IdempotencyInterceptor) private readonly global?: IdempotencyInterceptor,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return this.global?.hasNotSeen(context)
      ? this.global.interceptMessage(context, next)
      : next.handle();
  }
}

/** Adds it before the class's own interceptors, so that their result is what gets stored. */
export function interceptWithoutGlobals(type: object): void {
  const present = (Reflect.getMetadata(INTERCEPTORS_METADATA, type) ?? []) as unknown[];
  if (present.includes(ClassInterceptor)) return;
  Reflect.defineMetadata(INTERCEPTORS_METADATA, [ClassInterceptor, ...present], type);
}
