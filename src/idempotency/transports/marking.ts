import type { Policy } from '../core/policy.js';
import { markForOpenApi } from './http/openapi.js';

const MARKING = 'onceward:policy';

/** What one decorator says of a handler or a class. */
export type Marking = Omit<Policy, 'name'>;

export const SKIPPED: Marking = { keys: 'ignored', secret: false };

export function Marked(marking: Marking): ClassDecorator & MethodDecorator {
  return (target: object, _name?: string | symbol, descriptor?: PropertyDescriptor) => {
    const holder = (descriptor?.value as object | undefined) ?? target;
    Reflect.defineMetadata(MARKING, marking, holder);
    markForOpenApi(holder, marking.keys, marking.key !== undefined);
  };
}

export function markingOf(holder: object): Marking | undefined {
  return Reflect.getMetadata(MARKING, holder) as Marking | undefined;
}
