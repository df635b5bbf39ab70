import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { useRead } from '../../api/queries.js';
import type { User } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { NewPasswordField } from '../../forms/password-field.js';
import { chosenRoles, RoleChoice, rolesIn } from '../../forms/role-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { hasRole } from '../../session/roles.js';
import { useWorkspace } from '../../session/workspace.js';
import { Callout } from '../../ui/callout.js';

export function NewUserForm({ onClose }: { onClose: () => void }): ReactNode {
  const controller = useDraftForm({
    name: 'new-user',
    initial: { email: '', password: '', ...chosenRoles(['editor']) },
    secretFields: ['password'],
    blame: { 409: 'email' },
    save: ({ email, password, ...chosen }, create) =>
      create('/users', { email, password, roles: rolesIn(chosen) }),
    doneMessage: 'User created',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Create user" onCancel={onClose}>
      <TextField name="email" label="Email" type="email" required />
      <NewPasswordField />
      <RoleChoice />
    </Form>
  );
}

export function RoleForm({ user, onClose }: { user: User; onClose: () => void }): ReactNode {
  const { api, user: me } = useWorkspace();
  const controller = useDraftForm({
    name: `role.${user.id}`,
    initial: chosenRoles(user.roles),
    save: (values) =>
      api(`/users/${user.id}/roles`, { method: 'PUT', body: { roles: rolesIn(values) } }),
    doneMessage: 'Role changed',
    onSaved: onClose,
  });
  const chosen = useWatch({ control: controller.form.control, name: 'role' });
  const others = useRead<readonly User[]>('/users').data?.filter(({ id }) => id !== user.id);
  const losesAdmin = hasRole(user, 'admin') && !hasRole({ roles: [chosen] }, 'admin');
  const isOnlyAdmin = hasRole(user, 'admin') && others?.every((other) => !hasRole(other, 'admin'));
  return (
    <Form controller={controller} submitLabel="Change role" onCancel={onClose}>
      <RoleChoice />
      {isOnlyAdmin && (
        <Callout tone="warning" title="This is the tenant’s only admin">
          With a lower role, only a super admin could manage its users.
        </Callout>
      )}
      {losesAdmin && user.id === me.id && (
        <Callout tone="warning" title="This is your own account">
          You will lose this page, and can’t change the role back yourself.
        </Callout>
      )}
    </Form>
  );
}

export function PasswordForm({ user, onClose }: { user: User; onClose: () => void }): ReactNode {
  const { api } = useWorkspace();
  const controller = useDraftForm({
    name: `password.${user.id}`,
    initial: { password: '' },
    secretFields: ['password'],
    save: (body) => api(`/users/${user.id}/password`, { method: 'PUT', body }),
    doneMessage: 'Password set',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Set password" onCancel={onClose}>
      <p className="muted">They will be signed out everywhere.</p>
      <NewPasswordField label="New password" />
    </Form>
  );
}
