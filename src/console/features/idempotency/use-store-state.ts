import { useQuery } from '@tanstack/react-query';
import type { Api } from '../../api/client.js';
import { hasStatus, send } from '../../api/http.js';
import type { Query } from '../../api/queries.js';
import { useWorkspace } from '../../session/workspace.js';
import { REFRESH_MS, type Backend, type Coverage, type Stats } from './model.js';

export type StoreState =
  | { readonly kind: 'answering'; readonly stats: Stats; readonly coverage: Coverage }
  | { readonly kind: 'unreachable'; readonly backend: Backend | undefined }
  | { readonly kind: 'off' };

export function useStoreState(): Query<StoreState> {
  const { api, tenantId } = useWorkspace();
  return useQuery({
    queryKey: [tenantId, 'store'],
    queryFn: () => readStoreState(api),
    refetchInterval: ({ state }) => state.data?.kind !== 'off' && REFRESH_MS,
  });
}

async function readStoreState(api: Api): Promise<StoreState> {
  try {
    const stats = await api<Stats>('/idempotency/stats');
    return { kind: 'answering', stats, coverage: await api<Coverage>('/idempotency-coverage') };
  } catch (error) {
    if (hasStatus(error, 404)) return { kind: 'off' };
    if (!hasStatus(error, 503) || !error.keyRefusal) throw error;
    // The admin routes are down with the store, but the readiness probe still describes it.
    const report = await send<{ details?: { idempotency?: Backend } }>('/readyz').catch(
      () => undefined,
    );
    return { kind: 'unreachable', backend: report?.details?.idempotency };
  }
}
