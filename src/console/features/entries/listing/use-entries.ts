import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Query } from '../../../api/queries.js';
import type { ContentType, Entry, Page } from '../../../api/types.js';
import type { Paging } from '../../../lib/use-paging.js';
import { useWorkspace } from '../../../session/workspace.js';
import { entriesRoute } from '../model.js';
import type { ListView, StatusTab } from './list-view.js';

export interface EntryPage extends Page<Entry> {
  /** The rows of the last tab stay on screen while the next one loads. */
  readonly tab: StatusTab;
}

/** One page of a type's entries, with their total. */
export function useEntries(
  type: ContentType,
  { limit, offset }: Paging,
  view: ListView,
  populate: readonly string[] = [],
): Query<EntryPage> {
  const { api, tenantId } = useWorkspace();
  const path = entriesRoute(type.name);
  const criteria = criteriaOf(type, view);
  const query = { ...criteria, sort: view.sort || undefined, populate, limit, offset };
  return useQuery({
    queryKey: [tenantId, path, query],
    queryFn: async () => {
      const [data, { total }] = await Promise.all([
        api<Entry[]>(path, { query }),
        api<{ total: number }>(`${path}/count`, { query: criteria }),
      ]);
      return { data, total_count: total, tab: view.tab };
    },
    placeholderData: keepPreviousData,
  });
}

export function criteriaOf(
  type: ContentType,
  { tab, search, filters, locale }: ListView,
): Record<string, string[]> {
  const criteria: Record<string, string[]> = search ? { q: [search] } : {};
  if (locale) criteria.locale = [locale];
  if (tab === 'deleted') criteria['filters[_deleted]'] = ['true'];
  else if (type.with_draft_publish) {
    criteria['filters[_status][in]'] = tab === 'all' ? ['published', 'draft'] : [tab];
  }
  for (const { field, operator, value } of filters) {
    (criteria[`filters[${field}][${operator}]`] ??= []).push(value);
  }
  return criteria;
}
