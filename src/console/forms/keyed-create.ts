import type { Api } from '../api/client.js';
import { ApiError } from '../api/http.js';
import { newKey } from '../lib/new-key.js';
import { tabStorage } from '../lib/storage.js';

export type Create = <Answer>(path: string, body: unknown) => Promise<Answer>;

interface Attempt {
  readonly payload: string;
  readonly key: string;
}

/** Where a form's attempt waits while its outcome is unknown. */
export interface AttemptKeeper {
  read(): unknown;
  write(attempt: Attempt | undefined): void;
}

export const keptInTab = (name: string): AttemptKeeper => ({
  read: () => tabStorage.read(name),
  write: (attempt) => (attempt ? tabStorage.write(name, attempt) : tabStorage.remove(name)),
});

/** For a payload with a secret in it, which must go when its form does. */
export function keptInMemory(): AttemptKeeper {
  let kept: Attempt | undefined;
  return { read: () => kept, write: (attempt) => void (kept = attempt) };
}

/**
 * Creates with an Idempotency-Key. The key stays the same while the payload does and its outcome
 * is unknown, so sending it again, even after a reload, makes no second record.
 */
export function keyedCreate(api: Api, keeper: AttemptKeeper): Create {
  return async <Answer>(path: string, body: unknown): Promise<Answer> => {
    const payload = JSON.stringify([path, body]);
    const earlier = keeper.read() as Attempt | undefined;
    const attempt = earlier?.payload === payload ? earlier : { payload, key: newKey() };
    keeper.write(attempt);

    try {
      const headers = { 'Idempotency-Key': attempt.key, Prefer: 'wait=10' };
      const answer = await api<Answer>(path, { method: 'POST', headers, body });
      keeper.write(undefined);
      return answer;
    } catch (error) {
      if (isStoredRefusal(error)) keeper.write(undefined);
      throw error;
    }
  };
}

/** Nothing was written, and the key would replay this refusal even once its cause is gone. */
const isStoredRefusal = (error: unknown): boolean =>
  error instanceof ApiError && error.status < 500 && error.headers.has('Idempotency-Replayed');
