import type { ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { callApi } from '../../api/client.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { NewPasswordField } from '../../forms/password-field.js';
import { useSubmission } from '../../forms/use-submission.js';
import { notify } from '../../ui/toasts.js';

export function OwnPasswordForm({ onClose }: { onClose: () => void }): ReactNode {
  const form = useForm({ defaultValues: { current_password: '', password: '' } });
  const controller = useSubmission(form, {
    blame: { 403: 'current_password' },
    submit: async (body) => {
      await callApi('/auth/password', { method: 'PUT', body });
      onClose();
      notify('Password changed');
    },
  });
  return (
    <Form controller={controller} submitLabel="Change password" onCancel={onClose}>
      <p className="muted">A new password signs you out everywhere but in this browser.</p>
      <TextField
        name="current_password"
        label="Current password"
        type="password"
        autoComplete="current-password"
        required
      />
      <NewPasswordField label="New password" />
    </Form>
  );
}
