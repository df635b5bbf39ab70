import type { IdempotencyAuditEvent } from '../../idempotency/index.js';
import type { WriteEvent } from '../platform/events/write-events.js';

export interface ForgottenKey {
  /** Whose key it was, if the admin named one user. */
  ownerId: string | undefined;
}

export interface DeadMessages {
  messages: NonNullable<IdempotencyAuditEvent['messages']>;
}

declare module '../platform/events/write-events.js' {
  interface Writes {
    'idempotency.delete': ForgottenKey;
    'workflow.resume': object;
    'workflow.cancel': object;
    'message.retry': DeadMessages;
    'message.delete': DeadMessages;
  }
}

/** An action on the module's admin routes, as the CMS tells its features of it. */
export function writeEventOf(event: IdempotencyAuditEvent): WriteEvent {
  const { action, caller: actor, key, userId, work, messages = [] } = event;
  switch (action) {
    case 'idempotency.delete':
      return { action, actor, ids: [key], ownerId: userId };
    case 'workflow.resume':
    case 'workflow.cancel':
      return { action, actor, ids: [work?.id ?? key], names: [work?.name] };
    case 'message.retry':
    case 'message.delete': {
      const ids = messages.map(({ id }) => id);
      return { action, actor, ids, names: messages.map(({ topic }) => topic), messages };
    }
  }
}
