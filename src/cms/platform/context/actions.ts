import { ForbiddenException } from '@nestjs/common';

/** What an API key can be limited to. `history` is an entry's revisions. */
export const ACTIONS = ['read', 'create', 'update', 'delete', 'history'] as const;

export type Action = (typeof ACTIONS)[number];

export function assertMayDo(
  { actions }: { readonly actions?: readonly Action[] },
  action: Action,
): void {
  if (actions && !actions.includes(action)) {
    throw new ForbiddenException(`this needs the action ${action}, which this API key lacks`);
  }
}
