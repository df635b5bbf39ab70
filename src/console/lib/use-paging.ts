import { useSearchParams } from 'react-router';

export interface Paging {
  readonly limit: number;
  readonly offset: number;
  readonly goTo: (offset: number) => void;
}

/** Keeps a list's page in the URL, as `?page=`. */
export function usePaging(limit = 25): Paging {
  const [params, setParams] = useSearchParams();
  const asked = params.get('page') ?? '';
  const page = /^[1-9]\d{0,6}$/.test(asked) ? Number(asked) : 1;

  const goTo = (offset: number): void => {
    const next = new URLSearchParams(params);
    if (offset > 0) next.set('page', String(Math.floor(offset / limit) + 1));
    else next.delete('page');
    setParams(next);
  };
  return { limit, offset: (page - 1) * limit, goTo };
}
