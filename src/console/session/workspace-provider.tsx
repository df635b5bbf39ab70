import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { callApi } from '../api/client.js';
import { hasStatus } from '../api/http.js';
import { queryClient } from '../api/queries.js';
import type { Page, Rights, Tenant, User } from '../api/types.js';
import { Button } from '../ui/button.js';
import { ErrorState, Loading } from '../ui/states.js';
import { hasRole } from './roles.js';
import { signOut } from './sign-out.js';
import { onTokensChange, readTokens } from './tokens.js';
import { useChosenTenant } from './use-chosen-tenant.js';
import { WorkspaceContext, type Workspace } from './workspace.js';

// What one user has loaded is never shown to the next.
let cacheOwner = readTokens()?.userId;
onTokensChange(() => {
  if (cacheOwner === readTokens()?.userId) return;
  cacheOwner = readTokens()?.userId;
  queryClient.clear();
});

const ACCOUNT = ['account'];

interface Account {
  readonly user: User;
  readonly tenants: readonly Tenant[];
  readonly rights: readonly Rights[];
}

async function loadAccount(): Promise<Account> {
  const user = await callApi<User>('/auth/me');
  const tenants: Tenant[] = [];
  for (let more = hasRole(user, 'super_admin'); more;) {
    const query = { limit: 200, offset: tenants.length };
    const page = await callApi<Page<Tenant>>('/tenants', { query });
    tenants.push(...page.data);
    more = page.data.length > 0 && tenants.length < page.total_count;
  }
  const rights = hasRole(user, 'admin') ? [] : await callApi<Rights[]>('/auth/rights');
  return { user, rights, tenants: tenants.filter(({ enabled }) => enabled) };
}

export function WorkspaceProvider({ children }: { children: ReactNode }): ReactNode {
  const account = useQuery({ queryKey: ACCOUNT, queryFn: loadAccount });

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
  return <InTenant {...account.data}>{children}</InTenant>;
}

function InTenant({
  user,
  tenants,
  rights,
  children,
}: Account & { children: ReactNode }): ReactNode {
  const [tenantId, switchTenant] = useChosenTenant(user.tenant_id, tenants);
  const tenant = tenantId === user.tenant_id ? undefined : tenantId;
  const workspace: Workspace = {
    user,
    tenantId,
    tenants,
    rights,
    switchTenant,
    can: (role) => hasRole(user, role),
    api: async (path, request) => {
      try {
        return await callApi(path, { tenant, ...request });
      } catch (error) {
        // The role may have changed, or the tenant may be disabled or gone.
        if (hasStatus(error, 403) || (tenant && hasStatus(error, 404))) {
          void queryClient.invalidateQueries({ queryKey: ACCOUNT }, { cancelRefetch: false });
        }
        throw error;
      }
    },
  };
  return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
}
