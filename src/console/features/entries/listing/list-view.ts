import { useSearchParams } from 'react-router';
import type { ContentType } from '../../../api/types.js';
import { useWorkspace } from '../../../session/workspace.js';

export const SHELVES = { all: 'All', published: 'Published', draft: 'Drafts', deleted: 'Bin' };
export type Shelf = keyof typeof SHELVES;

/** As in `filters[field][operator]=value`. */
export interface Filter {
  readonly field: string;
  readonly operator: string;
  readonly value: string;
}

/** Which entries a list shows, and in what order. */
export interface ListView {
  readonly shelf: Shelf;
  readonly search: string;
  /** A field's name, after a `-` for descending. Empty for the newest, or the best match, first. */
  readonly sort: string;
  readonly filters: readonly Filter[];
}

export const EVERYTHING: ListView = { shelf: 'all', search: '', sort: '', filters: [] };

export function useShelves(type: ContentType): Shelf[] {
  const shelves: Shelf[] = ['all'];
  if (!useWorkspace().can('editor')) return shelves;
  if (type.with_draft_publish) shelves.push('published', 'draft');
  if (type.with_soft_delete) shelves.push('deleted');
  return shelves;
}

/** Keeps the view in the URL. A change leads to its first page. */
export function useListView(type: ContentType): [ListView, (change: Partial<ListView>) => void] {
  const [params, setParams] = useSearchParams();
  const view: ListView = {
    shelf: useShelves(type).find((shelf) => shelf === params.get('status')) ?? 'all',
    search: params.get('q') ?? params.get('title') ?? '',
    sort: params.get('sort') ?? '',
    filters: params.getAll('filter').map((text) => {
      const [field = '', operator = '', ...value] = text.split(':');
      return { field, operator, value: value.join(':') };
    }),
  };
  const change = (changes: Partial<ListView>): void => {
    const { shelf, search, sort, filters } = { ...view, ...changes };
    setParams({
      ...(shelf !== 'all' && { status: shelf }),
      ...(search && { q: search }),
      ...(sort && { sort }),
      filter: filters.map(({ field, operator, value }) => `${field}:${operator}:${value}`),
    });
  };
  return [view, change];
}
