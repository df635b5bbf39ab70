import './auth.css';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, Navigate, useLocation } from 'react-router';
import { ADMIN_API, send } from '../../api/http.js';
import type { Schemas } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { useSignedInUserId } from '../../session/session.js';
import { Brand } from '../../ui/brand.js';
import { Card } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { SetupForm } from './setup-form.js';
import { SignInForm } from './sign-in-form.js';

type SetupStatus = Schemas['SetupStatusDto'];

/** First-run setup until there is a user, and sign-in from then on. */
export default function EntrancePage(): ReactNode {
  const signedIn = useSignedInUserId() !== undefined;
  const location = useLocation();
  const state = location.state as { from?: string } | null;
  const status = useQuery({
    queryKey: ['setup'],
    queryFn: () => send<SetupStatus>(`${ADMIN_API}/setup`),
    enabled: !signedIn,
  });
  if (signedIn) return <Navigate to={state?.from ?? '/'} replace />;

  return (
    <main className="splash entrance">
      <Brand />
      <Card padded>
        <Loaded query={status} keepOnError>
          {({ setup_required, token_source }) => {
            const path = setup_required ? PATHS.setup : PATHS.signIn;
            if (location.pathname !== path) return <Navigate to={path} state={state} replace />;
            if (setup_required) return <SetupForm tokenSource={token_source} />;
            return (
              <>
                <SignInForm />
                <Link to={PATHS.forgot}>Forgot your password?</Link>
              </>
            );
          }}
        </Loaded>
      </Card>
    </main>
  );
}
