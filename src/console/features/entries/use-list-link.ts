import { useLocation } from 'react-router';
import type { ContentType } from '../../api/types.js';
import { entriesPage } from './model.js';

/** What a list hands to the entry that is opened from it. */
export interface FromList {
  readonly search: string;
}

/** The list as the user left it: its page, search, filters and order. */
export function useListLink(type: ContentType): string {
  const from = useLocation().state as Partial<FromList> | null;
  return entriesPage(type.name) + (from?.search ?? '');
}
