import type { Role, User } from '../api/types.js';

/** From least to most powerful. */
export const ROLES: readonly Role[] = ['viewer', 'editor', 'admin', 'super_admin'];

export const ROLE_SUMMARIES: Readonly<Record<Role, string>> = {
  viewer: 'Reads published entries',
  editor: 'Writes and publishes entries',
  admin: 'Manages this tenant',
  super_admin: 'Manages every tenant and the settings',
};

export const highestRole = ({ roles }: Pick<User, 'roles'>): Role =>
  ROLES.findLast((role) => roles.includes(role)) ?? 'viewer';

export const hasRole = (user: Pick<User, 'roles'>, role: Role): boolean =>
  ROLES.indexOf(highestRole(user)) >= ROLES.indexOf(role);
