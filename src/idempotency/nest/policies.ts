import { Inject, Injectable, type ExecutionContext, type Type } from '@nestjs/common';
import { SSE_METADATA } from '@nestjs/common/constants.js';
import type { Policy } from '../core/policy.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import { IDEMPOTENCY_OPTIONS } from '../settings/tokens.js';
import { markingOf, methodOf, SKIPPED, type Marking } from '../transports/marking.js';

export interface HandlerPolicies {
  readonly route: Policy;
  /** Off HTTP, only a decorator makes keys count. */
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
