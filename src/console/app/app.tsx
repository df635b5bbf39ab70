import { CSPProvider } from '@base-ui/react/csp-provider';
import { QueryClientProvider } from '@tanstack/react-query';
import { lazy, Suspense, type ReactNode } from 'react';
import { BrowserRouter, Navigate, Route, Routes, useLocation } from 'react-router';
import { queryClient } from '../api/queries.js';
import { useSignedInUserId } from '../session/session.js';
import { WorkspaceProvider } from '../session/workspace-provider.js';
import { useWorkspace } from '../session/workspace.js';
import { SecretProvider } from '../ui/secrets.js';
import { Toasts } from '../ui/toasts.js';
import { CrashBoundary, ForbiddenPage, NotFoundPage } from './dead-ends.js';
import { PAGES, useMayOpen, type PageRoute } from './pages.js';
import { PATHS } from './paths.js';
import { Shell } from './shell.js';

const EntrancePage = lazy(() => import('../features/auth/entrance-page.js'));
const PasswordPage = lazy(() => import('../features/auth/password-pages.js'));

export function App(): ReactNode {
  return (
    <CSPProvider disableStyleElements>
      <QueryClientProvider client={queryClient}>
        {/* Without transitions a form is gone as soon as it has navigated, and can't be sent twice. */}
        <BrowserRouter useTransitions={false}>
          <CrashBoundary>
            <Suspense>
              <AppRoutes />
            </Suspense>
          </CrashBoundary>
        </BrowserRouter>
        <Toasts />
      </QueryClientProvider>
    </CSPProvider>
  );
}

function AppRoutes(): ReactNode {
  return (
    <Routes>
      <Route path={PATHS.signIn} element={<EntrancePage />} />
      <Route path={PATHS.setup} element={<EntrancePage />} />
      {(['forgot', 'reset', 'accept'] as const).map((step) => (
        <Route key={step} path={PATHS[step]} element={<PasswordPage step={step} />} />
      ))}
      <Route element={<SignedIn />}>
        <Route index element={<Home />} />
        {PAGES.map((page) => (
          <Route key={page.path} path={page.path} element={<Guarded {...page} />} />
        ))}
        <Route path="*" element={<NotFoundPage />} />
      </Route>
    </Routes>
  );
}

function SignedIn(): ReactNode {
  const userId = useSignedInUserId();
  const { pathname, search } = useLocation();
  if (!userId) return <Navigate to={PATHS.signIn} state={{ from: pathname + search }} replace />;
  return (
    <WorkspaceProvider key={userId}>
      <SecretProvider>
        <Shell />
      </SecretProvider>
    </WorkspaceProvider>
  );
}

function Home(): ReactNode {
  return <Navigate to={useWorkspace().can('admin') ? PATHS.idempotency : PATHS.entries} replace />;
}

function Guarded(page: PageRoute): ReactNode {
  return useMayOpen()(page) ? <page.Component /> : <ForbiddenPage />;
}
