import type { OutboxHandlerOptions } from '../outbox/outbox-handler.js';

/** How a workflow that throws is tried again. A client's own retries use up no attempts. */
export type WorkflowOptions = Pick<OutboxHandlerOptions, 'attempts' | 'retryDelayMs'>;

/** @internal */
export interface WorkflowDeclaration {
  readonly method: string | symbol;
  readonly name: string;
  readonly options: WorkflowOptions;
  /** The method as it was written. */
  readonly body: (...args: unknown[]) => unknown;
}

type Start = (
  declaration: WorkflowDeclaration,
  instance: object,
  args: unknown[],
) => Promise<unknown>;

const DECLARATIONS = Symbol('Workflows');

/** @internal How each provider's application starts a workflow. It is filled at boot. */
export const starters = new WeakMap<object, Start>();

/**
 * Makes a method of a provider a workflow: work in steps that finishes, or undoes itself, whether
 * or not anybody retries. It takes the key of the work that calls it. Its arguments and its result
 * are kept as JSON, and `name` is stored with them, so it must not change while any is unfinished.
 *
 * @example
 * \@Workflow('checkout')
 * async pay(cart: Cart) {
 *   const order = await this.once.step('reserve', () => this.orders.reserve(cart), {
 *     undo: (order) => this.orders.release(order.id),
 *   });
 *   return this.once.call('charge', (key) => this.provider.charge(order, key));
 * }
 */
export function Workflow(name: string, options: WorkflowOptions = {}): MethodDecorator {
  return (target, method, descriptor: PropertyDescriptor) => {
    const body = descriptor.value as WorkflowDeclaration['body'];
    const declaration = { method, name, options, body };
    const others = declaredWorkflows(target).filter((other) => other.method !== method);
    Reflect.defineMetadata(DECLARATIONS, [...others, declaration], target);

    async function start(this: object, ...args: unknown[]): Promise<unknown> {
      const starter = starters.get(this);
      if (starter) return starter(declaration, this, args);
      throw new Error(
        `The workflow ${JSON.stringify(name)} can't start: its class must be a provider of an ` +
          'application that imports IdempotencyModule, and that application must have been initialised.',
      );
    }
    // Other decorators keep their metadata on the function.
    for (const key of Reflect.getOwnMetadataKeys(body)) {
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, body), start);
    }
    descriptor.value = Object.defineProperty(start, 'name', { value: body.name });
  };
}

/** @internal Those of the object's class, and of the classes that it extends. */
export function declaredWorkflows(target: object): readonly WorkflowDeclaration[] {
  return (Reflect.getMetadata(DECLARATIONS, target) as WorkflowDeclaration[] | undefined) ?? [];
}
