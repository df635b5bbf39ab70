/** From the least to the most: each role may do all that those before it may. */
export const ROLES = ['viewer', 'editor', 'admin', 'super_admin'] as const;

export type Role = (typeof ROLES)[number];

/** Whether the holder has this role or one above it. */
export function hasRole(holder: { readonly roles: readonly Role[] }, role: Role): boolean {
  return holder.roles.some((held) => ROLES.indexOf(held) >= ROLES.indexOf(role));
}
