import type { ExecutionContext, Type } from '@nestjs/common';
import type { Policy } from '../core/policy.js';
import { markForOpenApi } from './http/openapi.js';

const MARKING = 'onceward:policy';

/** The metadata that `@Idempotent()` or `@SkipIdempotency()` puts on a handler or a class. */
export type Marking = Omit<Policy, 'name'>;

export const SKIPPED: Marking = { keys: 'ignored', secret: false };

export function Marked(marking: Marking): ClassDecorator & MethodDecorator {
  return (target: object, name?: string | symbol, descriptor?: PropertyDescriptor) => {
    const holder = (descriptor?.value as object | undefined) ?? target;
    Reflect.defineMetadata(MARKING, marking, holder);
    // A decorator above this one may put another function in the method's place.
    if (holder !== target && name !== undefined)
      Reflect.defineMetadata(MARKING, marking, target, name);
    markForOpenApi(holder, marking.keys, marking.key !== undefined);
  };
}

export function markingOf(holder: object): Marking | undefined {
  return Reflect.getMetadata(MARKING, holder) as Marking | undefined;
}

/**
 * Whether a call's response holds secrets, so that a request log should leave it out: its handler or
 * class has `@Idempotent({ secret: true })`, or it is an admin route, which shows stored responses.
 */
export function hasSecretResponse(context: ExecutionContext): boolean {
  return [context.getHandler(), context.getClass()].some((holder) => markingOf(holder)?.secret);
}

/** A handler's name in its class, whatever has wrapped it, and its own decorator's marking. */
export function methodOf(type: Type, handler: object): { name: string; marking?: Marking } {
  const marking = markingOf(handler);
  let holder = type.prototype as object | null;
  for (; holder; holder = Object.getPrototypeOf(holder) as object | null) {
    const members = Object.entries(Object.getOwnPropertyDescriptors(holder));
    const [name] = members.find(([, { value }]) => value === handler) ?? [];
    if (name === undefined) continue;
    return {
      name,
      marking: marking ?? (Reflect.getOwnMetadata(MARKING, holder, name) as Marking | undefined),
    };
  }
  return { name: (handler as Type).name, marking };
}
