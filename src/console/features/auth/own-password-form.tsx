import { useRef, type ReactNode } from 'react';
import { mayHaveRun } from '../../api/attempts.js';
import { callApi } from '../../api/client.js';
import { hasStatus } from '../../api/http.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { NewPasswordField } from '../../forms/password-field.js';
import { useDraftForm } from '../../forms/use-draft-form.js';

const NO_RESPONSE =
  'The server did not answer, so your password may have been changed. Try again to find out.';
const PROBABLY_CHANGED =
  'Your earlier attempt may have worked: this current password is no longer accepted. ' +
  'Use the new password from that attempt.';

export function OwnPasswordForm({ onClose }: { onClose: () => void }): ReactNode {
  const mayBeChanged = useRef(false);
  const controller = useDraftForm({
    name: 'own-password',
    initial: { current_password: '', password: '' },
    secretFields: ['current_password', 'password'],
    blame: { 403: 'current_password' },
    save: (body) =>
      callApi('/auth/password', { method: 'PUT', body }).catch((error: unknown) => {
        if (hasStatus(error, 403) && mayBeChanged.current) throw new Error(PROBABLY_CHANGED);
        if (!mayHaveRun(error)) throw error;
        mayBeChanged.current = true;
        throw new Error(NO_RESPONSE);
      }),
    doneMessage: 'Password changed',
    onSaved: onClose,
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
