import type { ReactNode } from 'react';
import type { Role } from '../api/types.js';
import { humanize } from '../lib/format.js';
import { ROLE_SUMMARIES, ROLES } from '../session/roles.js';
import { useWorkspace } from '../session/workspace.js';
import { Choice, ChoiceGroup } from './inputs.js';

/** Each role includes those below it, so one is enough. Nobody grants a role above their own. */
export function RoleChoice({ among = ROLES }: { among?: readonly Role[] }): ReactNode {
  const { can } = useWorkspace();
  return (
    <ChoiceGroup label="Role">
      {among.filter(can).map((role) => (
        <Choice
          key={role}
          type="radio"
          name="role"
          value={role}
          label={humanize(role)}
          hint={ROLE_SUMMARIES[role]}
        />
      ))}
    </ChoiceGroup>
  );
}
