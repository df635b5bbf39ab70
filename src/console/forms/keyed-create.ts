import type { Api } from '../api/client.js';
import { ApiError } from '../api/http.js';
import { tabStorage } from '../lib/storage.js';

export type Create = <Answer>(path: string, body: unknown) => Promise<Answer>;

interface Attempt {
  readonly payload: string;
  readonly key: string;
}

/**
 * Creates with an Idempotency-Key. The key stays the same while the payload does and its outcome
 * is unknown, so sending it again, even after a reload, makes no second record.
 */
export function keyedCreate(api: Api, draftName: string, holdsSecrets: boolean): Create {
  const name = `${draftName}.attempt`;

  return async <Answer>(path: string, body: unknown): Promise<Answer> => {
    const payload = JSON.stringify([path, body]);
    const earlier = tabStorage.read(name) as Attempt | undefined;
    const attempt = earlier?.payload === payload ? earlier : { payload, key: newKey() };
    if (holdsSecrets) tabStorage.hold(name, attempt);
    else tabStorage.write(name, attempt);

    try {
      const headers = { 'Idempotency-Key': attempt.key, Prefer: 'wait=10' };
      const answer = await api<Answer>(path, { method: 'POST', headers, body });
      tabStorage.remove(name);
      return answer;
    } catch (error) {
      if (isStoredRefusal(error)) tabStorage.remove(name);
      throw error;
    }
  };
}

/** Nothing was written, and the key would replay this refusal even once its cause is gone. */
const isStoredRefusal = (error: unknown): boolean =>
  error instanceof ApiError && error.status < 500 && error.headers.has('Idempotency-Replayed');

/** `crypto.randomUUID` is missing on plain-http origins. */
function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `console-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
}
