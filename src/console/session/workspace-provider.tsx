import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { callApi } from '../api/client.js';
import { queryClient } from '../api/queries.js';
import type { Page, Tenant, User } from '../api/types.js';
import { tabStorage } from '../lib/storage.js';
import { Button } from '../ui/button.js';
import { ErrorState, Loading } from '../ui/states.js';
import { hasRole } from './roles.js';
import { signOut } from './session.js';
import { onTokensChange, readTokens } from './tokens.js';
import { WorkspaceContext, type Workspace } from './workspace.js';

// What one user has loaded is never shown to the next.
let cacheOwner = readTokens()?.userId;
onTokensChange(() => {
  if (cacheOwner === readTokens()?.userId) return;
  cacheOwner = readTokens()?.userId;
  queryClient.clear();
});

async function loadAccount(): Promise<{ user: User; tenants: Tenant[] }> {
  const user = await callApi<User>('/auth/me');
  const tenants: Tenant[] = [];
  for (let more = hasRole(user, 'super_admin'); more;) {
    const query = { limit: 200, offset: tenants.length };
    const page = await callApi<Page<Tenant>>('/tenants', { query });
    tenants.push(...page.data);
    more = page.data.length > 0 && tenants.length < page.total_count;
  }
  return { user, tenants: tenants.filter(({ enabled }) => enabled) };
}

export function WorkspaceProvider({ children }: { children: ReactNode }): ReactNode {
  const account = useQuery({ queryKey: ['account'], queryFn: loadAccount });
  const [chosenId, setChosenId] = useState(() => tabStorage.read('tenant'));

  if (!account.data) {
    return (
      <main className="splash">
        {account.error ? (
          <>
            <ErrorState query={account} />
            <Button variant="ghost" onClick={signOut}>
              Sign out
            </Button>
          </>
        ) : (
          <Loading />
        )}
      </main>
    );
  }
  const { user, tenants } = account.data;
  const tenantId = tenants.find(({ id }) => id === chosenId)?.id ?? user.tenant_id;
  const tenant = tenantId === user.tenant_id ? undefined : tenantId;
  const workspace: Workspace = {
    user,
    tenantId,
    tenants,
    switchTenant: (id) => {
      tabStorage.write('tenant', id);
      setChosenId(id);
    },
    can: (role) => hasRole(user, role),
    api: (path, request) => callApi(path, { tenant, ...request }),
  };
  return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
}
