import { useSearchParams } from 'react-router';
import type { Schemas } from '../../api/types.js';

export type DeadMessage = Schemas['DeadMessageDto'];
export type MessageCount = Schemas['MessageCountDto'];
export type WorkAction = Schemas['WorkActionDto'];
export type Work = Schemas['WorkDto'];

export const WORK = '/idempotency/ops/workflows';
export const MESSAGES = '/idempotency/ops/messages';
export const REFRESH_MS = 3000;

/** One list's filter in the URL. Changing it goes to that list's first page, and keeps the other's. */
export function useListFilter(
  name: string,
  pageParam: string,
): [value: string | undefined, linkTo: (value: string) => string] {
  const [params] = useSearchParams();
  const linkTo = (value: string): string => {
    const next = new URLSearchParams(params);
    next.delete(pageParam);
    if (value) next.set(name, value);
    else next.delete(name);
    return `?${next.toString()}`;
  };
  return [params.get(name) || undefined, linkTo];
}
