import { ForbiddenException } from '@nestjs/common';

/** From the least to the most: each role may do all that those before it may. */
export const ROLES = ['viewer', 'editor', 'admin', 'super_admin'] as const;

export type Role = (typeof ROLES)[number];

/** Whether the holder has this role or one above it. */
export function hasRole(holder: { readonly roles: readonly Role[] }, role: Role): boolean {
  return holder.roles.some((held) => ROLES.indexOf(held) >= ROLES.indexOf(role));
}

/** Nobody grants a role above their own. */
export function assertMayGrant(
  granter: { readonly roles: readonly Role[] },
  roles: readonly Role[],
): void {
  const above = roles.find((role) => !hasRole(granter, role));
  if (above) throw new ForbiddenException(`you can't grant ${above}, which is above your own role`);
}
