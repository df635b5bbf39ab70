import type { ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { useSubmission } from '../../forms/use-submission.js';
import { signIn } from '../../session/session.js';
import { hasSessionExpired } from '../../session/tokens.js';
import { Callout } from '../../ui/callout.js';
import { useDocumentTitle } from '../../ui/page.js';

export function SignInForm(): ReactNode {
  useDocumentTitle('Sign in');
  const form = useForm({ defaultValues: { email: '', password: '' } });
  const controller = useSubmission(form, {
    submit: ({ email, password }) => signIn(email, password),
  });
  return (
    <Form controller={controller} submitLabel="Sign in">
      <div>
        <h1>Sign in</h1>
        <p className="muted">Use your account on this server.</p>
      </div>
      {hasSessionExpired() && (
        <Callout tone="warning" title="Your session has ended">
          Nothing was saved after that. Sign in to return to where you were, with what you typed.
        </Callout>
      )}
      <TextField
        name="email"
        label="Email"
        type="email"
        autoComplete="username"
        autoFocus
        required
      />
      <TextField
        name="password"
        label="Password"
        type="password"
        autoComplete="current-password"
        required
      />
    </Form>
  );
}
