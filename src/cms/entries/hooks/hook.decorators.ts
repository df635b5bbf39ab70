import { ValidationFailed } from '../../platform/errors/validation-failed.js';

/** A user or an API key, in a tenant. It is plain JSON, so a workflow or a message can keep it. */
export interface CallerId {
  readonly tenantId: string;
  /** The id, or `system`, or `anonymous` for a caller who has not signed in. */
  readonly userId: string;
}

/** What a hook is given. */
export interface EntryWrite<Data extends object = Record<string, unknown>> {
  /** The content type's name. */
  readonly type: string;
  /** The entry's id. A new entry has it before it is stored. */
  readonly id: string;
  /** Publishing and restoring are an `update`. Only `@BeforeWrite` is told of a saved `draft`. */
  readonly action: 'create' | 'update' | 'undelete' | 'draft';
  /** Set if a translation is written. `data` is in that locale, and only localized fields can be assigned. */
  readonly locale?: string;
  /** All of the entry's fields after the write. A `@BeforeWrite` hook may assign to them. */
  readonly data: Data;
  /** Its fields before the write. Null for an entry that is new, or back from the bin. */
  readonly previous: Readonly<Data> | null;
  /** Who writes. For a schedule, that is whoever set it. */
  readonly caller: CallerId;
}

/** Refuses a write with a 422 that names the field: `new FieldError('price', 'is too low')`. */
export class FieldError extends ValidationFailed {
  constructor(field: string, reason: string, code = 'invalid_value') {
    super([{ field, message: `${field} ${reason}`, code }]);
  }
}

/** @internal */
export interface HookDeclaration {
  readonly moment: 'before' | 'after';
  readonly type: string;
  readonly method: string | symbol;
}

const DECLARATIONS = Symbol('WriteHooks');

/**
 * Calls a provider's method with an {@link EntryWrite} before an entry of this type is written, by
 * any route. The method may change `data`, or throw to refuse the write.
 */
export function BeforeWrite(type: string): MethodDecorator {
  return declare('before', type);
}

/**
 * Calls a provider's method with an {@link EntryWrite} after an entry of this type is written, in the
 * same transaction. What the method writes commits with the entry, and if it throws, nothing does.
 */
export function AfterWrite(type: string): MethodDecorator {
  return declare('after', type);
}

/** @internal Those of the object's class, and of the classes that it extends. */
export function declaredHooks(target: object): readonly HookDeclaration[] {
  return (Reflect.getMetadata(DECLARATIONS, target) as HookDeclaration[] | undefined) ?? [];
}

function declare(moment: HookDeclaration['moment'], type: string): MethodDecorator {
  return (target, method) => {
    const others = declaredHooks(target).filter(
      (other) => other.method !== method || other.moment !== moment || other.type !== type,
    );
    Reflect.defineMetadata(DECLARATIONS, [...others, { moment, type, method }], target);
  };
}
