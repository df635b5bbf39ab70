import type { CallerContext } from '../platform/context/caller-context.js';

/** `<resource>.<verb>`, such as `entry.create`. The first part becomes the `resource_type`. */
export type AuditAction = `${string}.${string}`;

export type Actor = Pick<CallerContext, 'tenantId' | 'userId'>;

/** Where every change is recorded. It can be injected anywhere, and is mute with `audit` off. */
export abstract class AuditLog {
  /** Call it in the transaction that makes the change. Several ids make a row each. */
  abstract record(
    actor: Actor,
    action: AuditAction,
    resourceId: string | readonly string[],
  ): Promise<void>;
}
