import {
  keepPreviousData,
  QueryClient,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { usePaging, type Paging } from '../lib/use-paging.js';
import { useWorkspace } from '../session/workspace.js';
import { callApi } from './client.js';
import { ApiError, type Exchange } from './http.js';

import type { AccessRule, ApiKey, Component, ContentType, Locales, Page, User } from './types.js';

export type Query<Data> = UseQueryResult<Data>;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 1 && error instanceof ApiError && error.status === 0,
      // The server may be on this machine, where "offline" says nothing.
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
});

/** After a write: reads again what is on screen, and forgets the rest. */
export async function reloadQueries(): Promise<void> {
  queryClient.removeQueries({ type: 'inactive' });
  // Invalidating doesn't restart a first read, whose response may be from before the write.
  await queryClient.cancelQueries({ predicate: ({ state }) => state.data === undefined });
  await queryClient.invalidateQueries();
}

interface ReadOptions<Data> {
  readonly query?: Exchange['query'];
  readonly enabled?: boolean;
  /** The version of what is read. A new one makes it read again. */
  readonly version?: number;
  /** Reads outside the tenant being acted in, which may be the very one just deleted. */
  readonly installWide?: boolean;
  readonly refreshEveryMs?: number | ((data: Data | undefined) => number | false);
  /** Shows the previous page while the next one loads. */
  readonly paged?: boolean;
}

/** Reads from the Admin API, in the tenant being acted in. */
export function useRead<Data>(path: string, options: ReadOptions<Data> = {}): Query<Data> {
  const { api, tenantId } = useWorkspace();
  const { query, enabled, refreshEveryMs, paged, installWide } = options;
  return useQuery({
    queryKey: [tenantId, path, query, options.version],
    queryFn: () => (installWide ? callApi : api)<Data>(path, { query }),
    enabled,
    refetchInterval: ({ state }) =>
      typeof refreshEveryMs === 'function' ? refreshEveryMs(state.data) : refreshEveryMs,
    placeholderData: paged ? keepPreviousData : undefined,
  });
}

/**
 * Reads the page of a list that the URL names. New rows would keep shifting the later pages, so
 * those refresh only if `refreshEveryMs` is a function that asks for it.
 */
export function usePagedRead<Row>(
  path: string,
  options: ReadOptions<Page<Row>> & { readonly pageParam?: string } = {},
): { query: Query<Page<Row>>; paging: Paging } {
  const paging = usePaging(undefined, options.pageParam);
  const { limit, offset } = paging;
  const refreshes = offset === 0 || typeof options.refreshEveryMs === 'function';
  const query = useRead(path, {
    ...options,
    query: { ...options.query, limit, offset },
    refreshEveryMs: refreshes ? options.refreshEveryMs : undefined,
    paged: true,
  });
  return { query, paging };
}

export const useContentTypes = (): Query<readonly ContentType[]> => useRead('/schemas');

export const useAccessRules = (): Query<readonly AccessRule[]> => useRead('/permissions');

export const useComponents = (enabled = true): Query<readonly Component[]> =>
  useRead('/components', { enabled });

export const LOCALES_ROUTE = '/localization/locales';
export const useLocales = (enabled = true): Query<Locales> => useRead(LOCALES_ROUTE, { enabled });

/** The emails and API key names that this tenant knows, by the caller's id. */
export function useCallers(): ReadonlyMap<string, string> {
  const { user } = useWorkspace();
  const users = useRead<readonly User[]>('/users').data ?? [];
  const apiKeys = useRead<Page<ApiKey>>('/api-keys', { query: { limit: 500 } }).data?.data ?? [];
  return new Map([
    ...[user, ...users].map(({ id, email }) => [id, email] as const),
    ...apiKeys.map(({ id, name }) => [id, `${name} (API key)`] as const),
  ]);
}
