import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { useAccessRules } from '../api/queries.js';
import type { Role } from '../api/types.js';
import { humanize } from '../lib/format.js';
import { isBuiltIn, ROLE_SUMMARIES, ROLES, shownRoles } from '../session/roles.js';
import { useWorkspace } from '../session/workspace.js';
import { Checkboxes, Choice, ChoiceGroup } from './inputs.js';

/** The values that a form with a `RoleChoice` has. */
export interface ChosenRoles {
  role: string;
  more_roles: string[];
}

export function chosenRoles(roles: readonly string[]): ChosenRoles {
  const [role = '', ...more_roles] = shownRoles({ roles });
  return { role, more_roles };
}

export const rolesIn = ({ role, more_roles }: ChosenRoles): string[] => [
  ...new Set([role, ...more_roles]),
];

/** One role, and any of those that rules have made besides. Nobody grants a role above their own. */
export function RoleChoice({ among = ROLES }: { among?: readonly Role[] }): ReactNode {
  const { can } = useWorkspace();
  const [chosen, more] = useWatch<ChosenRoles, ['role', 'more_roles']>({
    name: ['role', 'more_roles'],
  });
  const named = (useAccessRules().data ?? []).map(({ role }) => role);
  const made = [...new Set([...named, chosen, ...more])].filter(
    (role) => !isBuiltIn(role) && role !== 'anonymous',
  );
  const addable = [...made, ...more.filter(isBuiltIn)].filter((role) => role !== chosen);
  return (
    <>
      <ChoiceGroup label="Role">
        {[...among.filter(can), ...made].map((role) => (
          <Choice
            key={role}
            type="radio"
            name="role"
            value={role}
            label={humanize(role)}
            hint={isBuiltIn(role) ? ROLE_SUMMARIES[role] : 'May do what its rules say'}
          />
        ))}
      </ChoiceGroup>
      {addable.length > 0 && (
        <ChoiceGroup label="Further roles">
          <Checkboxes name="more_roles" options={addable.map((role) => [role, humanize(role)])} />
        </ChoiceGroup>
      )}
    </>
  );
}
