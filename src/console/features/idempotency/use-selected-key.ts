import { useSearchParams, type To } from 'react-router';

export interface KeySelection {
  readonly key: string;
  /** Without it, every user's key of that text is meant. */
  readonly user_id?: string;
}

interface SelectedKey {
  readonly selected: KeySelection | undefined;
  /** This page with another key open, or none. */
  readonly linkTo: (selection?: KeySelection) => To;
}

/** The key that is open lives in the URL, so it can be sent to a colleague. */
export function useSelectedKey(): SelectedKey {
  const [params] = useSearchParams();
  const key = params.get('key');

  const linkTo = (selection?: KeySelection): To => {
    const next = new URLSearchParams(params);
    for (const name of ['key', 'user_id'] as const) {
      const value = selection?.[name];
      if (value) next.set(name, value);
      else next.delete(name);
    }
    return { search: next.toString() };
  };
  return {
    selected: key ? { key, user_id: params.get('user_id') ?? undefined } : undefined,
    linkTo,
  };
}
