import { useState } from 'react';
import { useSearchParams, type NavigateOptions } from 'react-router';

export interface Paging {
  readonly limit: number;
  readonly offset: number;
  /** Goes to the page that holds this row. */
  readonly goTo: (offset: number, options?: NavigateOptions) => void;
}

/** Keeps a list's page in the URL, as `?page=`. A second list on a page names another parameter. */
export function usePaging(limit = 25, name = 'page'): Paging {
  const [params, setParams] = useSearchParams();
  const asked = params.get(name) ?? '';
  const page = /^[1-9]\d{0,6}$/.test(asked) ? Number(asked) : 1;

  const goTo = (offset: number, options?: NavigateOptions): void => {
    const next = new URLSearchParams(params);
    if (offset > 0) next.set(name, String(Math.floor(offset / limit) + 1));
    else next.delete(name);
    setParams(next, options);
  };
  return { limit, offset: (page - 1) * limit, goTo };
}

/** The search and the page of a picker. They stay out of the URL, which is the form's. */
export function usePickerView(limit: number): {
  search: string;
  onSearch: (text: string) => void;
  paging: Paging;
} {
  const [{ search, page }, show] = useState({ search: '', page: 0 });
  const goTo = (offset: number): void => show({ search, page: Math.floor(offset / limit) });
  return {
    search,
    onSearch: (text) => show({ search: text, page: 0 }),
    paging: { limit, offset: page * limit, goTo },
  };
}
