import type { ReactNode } from 'react';
import type { User } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { NewPasswordField } from '../../forms/password-field.js';
import { RoleChoice } from '../../forms/role-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { highestRole } from '../../session/roles.js';
import { useWorkspace } from '../../session/workspace.js';

export function NewUserForm({ onClose }: { onClose: () => void }): ReactNode {
  const controller = useDraftForm({
    name: 'new-user',
    initial: { email: '', password: '', role: 'editor' },
    secretField: 'password',
    blame: { 409: 'email' },
    save: ({ email, password, role }, create) =>
      create('/users', { email, password, roles: [role] }),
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
  const { api } = useWorkspace();
  const controller = useDraftForm({
    name: `role.${user.id}`,
    initial: { role: highestRole(user) },
    save: ({ role }) => api(`/users/${user.id}/roles`, { method: 'PUT', body: { roles: [role] } }),
    doneMessage: 'Role changed',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Change role" onCancel={onClose}>
      <RoleChoice />
    </Form>
  );
}

export function PasswordForm({ user, onClose }: { user: User; onClose: () => void }): ReactNode {
  const { api } = useWorkspace();
  const controller = useDraftForm({
    name: `password.${user.id}`,
    initial: { password: '' },
    secretField: 'password',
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
