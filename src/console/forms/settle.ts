import { ApiError } from '../api/http.js';

/** These are answered before a key is looked up. */
const TURNED_AWAY = [401, 403, 408, 429];

const codeOf = (error: ApiError): string | null => error.headers.get('Idempotency-Error');

/** Whether a write that was sent once may have run, although it failed with this. */
export const mayHaveRun = (error: unknown): boolean =>
  !(error instanceof ApiError) ||
  error.status === 0 ||
  codeOf(error) === 'in_progress' ||
  (error.status >= 500 && codeOf(error) !== 'store_unavailable');

/** Whether a repeat that failed with this leaves open what became of the first attempt. */
export const settlesNothing = (error: unknown): boolean =>
  mayHaveRun(error) ||
  (error instanceof ApiError && (error.status >= 500 || TURNED_AWAY.includes(error.status)));

export const keyHeaders = (key: string): Record<string, string> => ({
  'Idempotency-Key': key,
  Prefer: 'wait=10',
});
