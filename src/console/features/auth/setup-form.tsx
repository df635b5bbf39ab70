import type { ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { ADMIN_API, hasStatus, send } from '../../api/http.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { NewPasswordField } from '../../forms/password-field.js';
import { useSubmission } from '../../forms/use-submission.js';
import { signIn } from '../../session/session.js';
import { useDocumentTitle } from '../../ui/page.js';

const TOKEN_HINTS = {
  log: (
    <>
      The server printed it at start, as <code>setup_token</code>.
    </>
  ),
  env: (
    <>
      The value of <code>LYEVE_SETUP_TOKEN</code> on the server.
    </>
  ),
};

export function SetupForm({ tokenSource }: { tokenSource: 'log' | 'env' }): ReactNode {
  useDocumentTitle('Set up');
  const form = useForm({ defaultValues: { setup_token: '', email: '', password: '' } });
  const controller = useSubmission(form, {
    blame: { 401: 'setup_token' },
    submit: async (values) => {
      const body = { ...values, setup_token: values.setup_token.trim() };
      await send(`${ADMIN_API}/setup`, { method: 'POST', body }).catch((error: unknown) => {
        // "Already done" may be this form's own earlier attempt, whose response was lost.
        if (!hasStatus(error, 409)) throw error;
      });
      await signIn(values.email, values.password);
    },
  });
  return (
    <Form controller={controller} submitLabel="Create account">
      <div>
        <h1>Set up Onceward</h1>
        <p className="muted">Create the first account. It will be a super admin.</p>
      </div>
      <TextField
        name="setup_token"
        label="Setup token"
        hint={TOKEN_HINTS[tokenSource]}
        mono
        autoFocus
        required
      />
      <TextField name="email" label="Email" type="email" autoComplete="username" required />
      <NewPasswordField />
    </Form>
  );
}
