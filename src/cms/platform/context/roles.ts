import { ForbiddenException } from '@nestjs/common';

/** The built-in roles, from the least to the most. Access rules can add others. */
export const ROLES = ['viewer', 'editor', 'admin', 'super_admin'] as const;

export type Role = (typeof ROLES)[number];

interface Holder {
  readonly roles: readonly string[];
}

/** A role that a rule made ranks below all the built-in ones. */
const rankOf = (role: string): number => ROLES.indexOf(role as Role);

/** Whether the holder has this role or one above it. For entries and files, ask `rightsOf`. */
export function hasRole(holder: Holder, role: Role): boolean {
  return holder.roles.some((held) => rankOf(held) >= rankOf(role));
}

/** Nobody grants a role above their own. */
export function assertMayGrant(granter: Holder, roles: readonly string[]): void {
  const above = roles.find((role) => !hasRole(granter, role as Role));
  if (above) throw new ForbiddenException(`you can't grant ${above}, which is above your own role`);
}
