import type { Role, User } from '../api/types.js';
import { humanize } from '../lib/format.js';

/** From least to most powerful. */
export const ROLES: readonly Role[] = ['viewer', 'editor', 'admin', 'super_admin'];

export const ROLE_SUMMARIES: Readonly<Record<Role, string>> = {
  viewer: 'Reads published entries',
  editor: 'Writes and publishes entries',
  admin: 'Manages this tenant',
  super_admin: 'Manages every tenant and the settings',
};

type Holder = Pick<User, 'roles'>;

export const isBuiltIn = (role: string): role is Role => ROLES.some((known) => known === role);

/** A role that access rules have made ranks below all the built-in ones. */
export const hasRole = ({ roles }: Holder, role: Role): boolean =>
  ROLES.slice(ROLES.indexOf(role)).some((each) => roles.includes(each));

/** The highest built-in role, which includes those below it, and then the others. */
export function shownRoles({ roles }: Holder): string[] {
  const highest = ROLES.filter((role) => roles.includes(role)).slice(-1);
  return [...highest, ...roles.filter((role) => !isBuiltIn(role))];
}

export const roleLabel = (holder: Holder): string => shownRoles(holder).map(humanize).join(', ');
