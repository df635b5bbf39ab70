import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { CallerContext } from '../context/caller-context.js';

/**
 * What each action's event carries, by `<resource>.<verb>`. A feature declares its own in a
 * `*.events.ts` file. Events hold what the writer has at hand, and never a secret.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Writes {}

export type Action = keyof Writes;

/** Without a `name`, the audit log looks it up. */
export type Actor = Pick<CallerContext, 'tenantId' | 'userId'> & { readonly name?: string };

/** By the name of what changed. Null stands for no value. */
export type Changes = Readonly<Record<string, { readonly from: unknown; readonly to: unknown }>>;

type AnyEvent = {
  [A in Action]: {
    readonly action: A;
    readonly actor: Actor;
    /** What was written, by the id or name that the API knows it by. */
    readonly ids: readonly string[];
    /** What people call each of `ids`, in the same order: a title, an email, a key's name. */
    readonly names?: readonly (string | undefined)[];
    /** For the audit log, where an admin will want to know the values. */
    readonly changes?: Changes;
  } & Readonly<Writes[A]>;
}[Action];

export type WriteEvent<A extends Action = Action> = Extract<AnyEvent, { action: A }>;

export type Subscriber<A extends Action = Action> = (event: WriteEvent<A>) => void | Promise<void>;

/**
 * Tells features of each other's writes. Subscribers run one after another in the writer's
 * transaction: what they write commits with it, and if one throws, the write is undone.
 */
@Injectable()
export class WriteEvents {
  private readonly subscribers: Subscriber[] = [];

  onAny(subscriber: Subscriber): void {
    this.subscribers.push(subscriber);
  }

  on<A extends Action>(actions: readonly A[], subscriber: Subscriber<A>): void {
    const wanted = new Set<Action>(actions);
    this.onAny((event) =>
      wanted.has(event.action) ? subscriber(event as WriteEvent<A>) : undefined,
    );
  }

  /** Await it inside the transaction that makes the change. */
  async emit(event: WriteEvent): Promise<void> {
    for (const subscriber of this.subscribers) await subscriber(event);
  }
}

/** The members that differ. `before` is missing for a new record, and `after` for a deleted one. */
export function changesOf<T>(
  members: readonly (keyof T & string)[],
  before: T | undefined,
  after: T | undefined,
): Changes {
  const pairs = members.map(
    (member) => [member, { from: before?.[member] ?? null, to: after?.[member] ?? null }] as const,
  );
  return Object.fromEntries(pairs.filter(([, { from, to }]) => !isDeepStrictEqual(from, to)));
}
