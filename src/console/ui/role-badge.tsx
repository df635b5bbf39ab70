import type { ReactNode } from 'react';
import { hasRole, roleLabel } from '../session/roles.js';
import { Badge } from './badge.js';

export function RoleBadge(holder: { roles: readonly string[] }): ReactNode {
  return <Badge tone={hasRole(holder, 'admin') ? 'info' : 'neutral'}>{roleLabel(holder)}</Badge>;
}
