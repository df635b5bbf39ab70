import './auth.css';
import { useRef, useState, type ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { Link, useLocation, useNavigate } from 'react-router';
import { mayHaveRun } from '../../api/attempts.js';
import { ADMIN_API, ApiError, send } from '../../api/http.js';
import type { User } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { NewPasswordField } from '../../forms/password-field.js';
import { useSubmission } from '../../forms/use-submission.js';
import { signIn } from '../../session/session.js';
import { Brand } from '../../ui/brand.js';
import { Callout } from '../../ui/callout.js';
import { Card, useDocumentTitle } from '../../ui/page.js';
import { notify } from '../../ui/toasts.js';

const MAY_HAVE_WORKED =
  'The server did not answer, so your password may have been set. Try again, or sign in with it.';
const PROBABLY_WORKED = 'Your earlier attempt has probably worked. Sign in with that password.';

const WORDS = {
  accept: {
    title: 'Accept your invitation',
    spent: 'This link has been used, replaced or has expired. Ask an admin to invite you again.',
  },
  reset: {
    title: 'Choose a new password',
    spent: 'This link has been used, replaced or has expired. Ask for a new one.',
  },
};

/** The pages for somebody who has no password: it was forgotten, or they have just been invited. */
export default function PasswordPage({ step }: { step: 'forgot' | 'reset' | 'accept' }): ReactNode {
  return (
    <main className="splash entrance">
      <Brand />
      <Card padded>
        {step === 'forgot' ? <ForgotForm /> : <NewPasswordForm {...WORDS[step]} />}
        <Link to={PATHS.signIn}>Go to sign-in</Link>
      </Card>
    </main>
  );
}

function ForgotForm(): ReactNode {
  useDocumentTitle('Forgot password');
  const [askedFor, setAskedFor] = useState<string>();
  const controller = useSubmission(useForm({ defaultValues: { email: '' } }), {
    submit: async (body) => {
      await send(`${ADMIN_API}/auth/forgot-password`, { method: 'POST', body });
      setAskedFor(body.email);
    },
  });
  return (
    <Form controller={controller} submitLabel="Send link">
      <div>
        <h1>Forgot your password?</h1>
        <p className="muted">Get a link by mail, and choose a new one.</p>
      </div>
      {askedFor && (
        <Callout tone="info" title="Check your mail">
          If {askedFor} has an account, a link is on its way. If none comes, this server may send no
          mail: an admin can give you the link.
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
    </Form>
  );
}

function NewPasswordForm({ title, spent }: { title: string; spent: string }): ReactNode {
  useDocumentTitle(title);
  const token = new URLSearchParams(useLocation().hash.slice(1)).get('token') ?? '';
  const navigate = useNavigate();
  const mayBeSet = useRef(false);
  const explain = (error: unknown): never => {
    const isSpent =
      error instanceof ApiError && error.fieldErrors.some(({ field }) => field === 'token');
    if (isSpent) throw new Error(mayBeSet.current ? PROBABLY_WORKED : spent);
    if (!mayHaveRun(error)) throw error;
    mayBeSet.current = true;
    throw new Error(MAY_HAVE_WORKED);
  };
  const controller = useSubmission(useForm({ defaultValues: { password: '' } }), {
    submit: async ({ password }) => {
      const request = { method: 'POST', body: { token, password } } as const;
      const { email } = await send<User>(`${ADMIN_API}/auth/reset-password`, request).catch(
        explain,
      );
      await signIn(email, password).catch(() => notify('Your password is set. Sign in with it.'));
      await navigate('/', { replace: true });
    },
  });
  return (
    <Form controller={controller} submitLabel="Set password">
      <h1>{title}</h1>
      <NewPasswordField />
    </Form>
  );
}
