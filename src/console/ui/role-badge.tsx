import type { ReactNode } from 'react';
import type { Role } from '../api/types.js';
import { humanize } from '../lib/format.js';
import { highestRole } from '../session/roles.js';
import { Badge } from './badge.js';

export function RoleBadge({ roles }: { roles: readonly Role[] }): ReactNode {
  const role = highestRole({ roles });
  return <Badge tone={role.endsWith('admin') ? 'info' : 'neutral'}>{humanize(role)}</Badge>;
}
