import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Query } from '../../api/queries.js';
import type { ContentType, Entry, Page } from '../../api/types.js';
import type { Paging } from '../../lib/use-paging.js';
import { useWorkspace } from '../../session/workspace.js';
import { entriesRoute, titleField } from './model.js';

export interface EntryFilter {
  readonly drafts: boolean;
  /** Empty for any. */
  readonly title: string;
}

/** One page of a type's published entries, or of its drafts, with their total. */
export function useEntries(
  type: ContentType,
  { limit, offset }: Paging,
  { drafts, title }: EntryFilter,
): Query<Page<Entry>> {
  const { api, tenantId } = useWorkspace();
  const path = entriesRoute(type.name);
  const field = titleField(type);
  const filter = {
    'filters[_status]': drafts ? 'draft' : undefined,
    ...(field && title && { [`filters[${field.name}]`]: title }),
  };
  return useQuery({
    queryKey: [tenantId, path, { limit, offset, ...filter }],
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
