import { createContext, use } from 'react';
import type { Api } from '../api/client.js';
import type { Rights, Role, Tenant, User } from '../api/types.js';

/** Who is signed in, and which tenant they are acting in. */
export interface Workspace {
  readonly user: User;
  readonly tenantId: string;
  /** The tenants to switch between. Only a super admin has any. */
  readonly tenants: readonly Tenant[];
  readonly switchTenant: (id: string) => void;
  readonly can: (role: Role) => boolean;
  /** Ask `useRights`. It is empty for admins, whom no rule limits. */
  readonly rights: readonly Rights[];
  readonly api: Api;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('This component needs a signed-in user.');
  return workspace;
}
