import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Query } from '../../api/queries.js';
import type { Entry, Page } from '../../api/types.js';
import type { Paging } from '../../lib/use-paging.js';
import { useWorkspace } from '../../session/workspace.js';
import { entriesRoute } from './model.js';

/** One page of a type's published entries, or of its drafts, with their total. */
export function useEntries(
  type: string,
  { limit, offset }: Paging,
  drafts: boolean,
): Query<Page<Entry>> {
  const { api, tenantId } = useWorkspace();
  const path = entriesRoute(type);
  const filter = { 'filters[_status]': drafts ? 'draft' : undefined };
  return useQuery({
    queryKey: [tenantId, path, { limit, offset, drafts }],
    queryFn: async () => {
      const [data, { total }] = await Promise.all([
        api<Entry[]>(path, { query: { ...filter, limit, offset } }),
        api<{ total: number }>(`${path}/count`, { query: filter }),
      ]);
      return { data, total_count: total };
    },
    placeholderData: keepPreviousData,
  });
}
