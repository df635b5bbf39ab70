import type { Api } from '../api/client.js';
import { hasStatus } from '../api/http.js';
import { newKey } from '../lib/new-key.js';
import { tabStorage } from '../lib/storage.js';
import { notify } from '../ui/toasts.js';
import { keyHeaders, mayHaveRun, settlesNothing } from './settle.js';

/** Brings a record that was made from `sent` in line with what the form says now. */
type Amend<Answer, Body> = (created: Answer, sent: Body) => Promise<void> | void;

export type Create = <Answer, Body = unknown>(
  path: string,
  body: Body,
  amend?: Amend<Answer, Body>,
) => Promise<Answer>;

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

const warnOfLaterChanges = (): void =>
  notify(
    'Your first attempt had gone through. What you changed after it was not saved.',
    'warning',
  );

/**
 * Creates with an Idempotency-Key. An attempt whose outcome is unknown is sent again under its key
 * before anything else, so neither a reload nor an edit makes a second record.
 */
export function keyedCreate(api: Api, keeper: AttemptKeeper): Create {
  async function post<Answer>(attempt: Attempt, staysOpen: typeof mayHaveRun): Promise<Answer> {
    const [path, body] = JSON.parse(attempt.payload) as [string, unknown];
    keeper.write(attempt);
    try {
      const headers = keyHeaders(attempt.key);
      const answer = await api<Answer>(path, { method: 'POST', headers, body });
      keeper.write(undefined);
      return answer;
    } catch (error) {
      if (!staysOpen(error)) keeper.write(undefined);
      throw error;
    }
  }

  return async <Answer, Body>(
    path: string,
    body: Body,
    amend: Amend<Answer, Body> = warnOfLaterChanges,
  ): Promise<Answer> => {
    const payload = JSON.stringify([path, body]);
    const earlier = keeper.read() as Attempt | undefined;
    const created =
      earlier &&
      (await post<Answer>(earlier, settlesNothing).catch((error: unknown) => {
        // 410: it ran, but its answer was not kept.
        if (settlesNothing(error) || hasStatus(error, 410)) throw error;
      }));
    if (!created) return post({ payload, key: newKey() }, mayHaveRun);
    if (earlier.payload !== payload) {
      await amend(created, (JSON.parse(earlier.payload) as [string, Body])[1]);
    }
    return created;
  };
}
