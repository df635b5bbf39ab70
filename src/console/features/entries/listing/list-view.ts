import { useSearchParams } from 'react-router';
import { useRead } from '../../../api/queries.js';
import type { ContentType } from '../../../api/types.js';
import { useRights } from '../../../session/rights.js';
import { entriesRoute } from '../model.js';

export const STATUS_TABS = { all: 'All', published: 'Published', draft: 'Drafts', deleted: 'Bin' };
export type StatusTab = keyof typeof STATUS_TABS;

/** As in `filters[field][operator]=value`. */
export interface Filter {
  readonly field: string;
  readonly operator: string;
  readonly value: string;
}

/** Which entries a list shows, and in what order. */
export interface ListView {
  readonly tab: StatusTab;
  readonly search: string;
  /** A field's name, after a `-` for descending. Empty for the newest, or the best match, first. */
  readonly sort: string;
  readonly filters: readonly Filter[];
  /** Absent for the default locale. */
  readonly locale?: string;
}

export const EVERYTHING: ListView = { tab: 'all', search: '', sort: '', filters: [] };

/** How many of a type's entries are in the bin. Viewers have none. */
export function useBinCount(type: ContentType): number {
  const count = useRead<{ total: number }>(`${entriesRoute(type.name)}/count`, {
    query: { 'filters[_deleted]': 'true' },
    enabled: useRights(type.name).isEditor,
  });
  return count.data?.total ?? 0;
}

export function useStatusTabs(type: ContentType): StatusTab[] {
  const [params] = useSearchParams();
  // A type without soft delete has entries in the bin when a delete has cascaded to them.
  const hasBin =
    useBinCount(type) > 0 || type.with_soft_delete || params.get('status') === 'deleted';
  const tabs: StatusTab[] = ['all'];
  if (!useRights(type.name).isEditor) return tabs;
  if (type.with_draft_publish) tabs.push('published', 'draft');
  if (hasBin) tabs.push('deleted');
  return tabs;
}

/** Keeps the view in the URL. A change leads to its first page. */
export function useListView(
  type: ContentType,
  locale?: string,
): [ListView, (change: Partial<ListView>) => void] {
  const [params, setParams] = useSearchParams();
  const view: ListView = {
    locale,
    tab: useStatusTabs(type).find((tab) => tab === params.get('status')) ?? 'all',
    search: params.get('q') ?? params.get('title') ?? '',
    sort: params.get('sort') ?? '',
    filters: params.getAll('filter').map((text) => {
      const [field = '', operator = '', ...value] = text.split(':');
      return { field, operator, value: value.join(':') };
    }),
  };
  const change = (changes: Partial<ListView>): void => {
    const { tab, search, sort, filters } = { ...view, ...changes };
    setParams({
      ...(tab !== 'all' && { status: tab }),
      ...(search && { q: search }),
      ...(sort && { sort }),
      ...(locale && { locale }),
      filter: filters.map(({ field, operator, value }) => `${field}:${operator}:${value}`),
    });
  };
  return [view, change];
}
