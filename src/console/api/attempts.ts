import { isSameJson } from '../lib/json.js';
import { newKey } from '../lib/new-key.js';
import { tabStorage } from '../lib/storage.js';
import type { Api, ApiRequest } from './client.js';
import { ApiError } from './http.js';

/** The server refuses with these statuses before it looks the key up. */
const BEFORE_KEY_LOOKUP = [401, 403, 408, 429];

export interface Write extends Pick<ApiRequest, 'method' | 'query' | 'headers' | 'body'> {
  readonly path: string;
}

interface Attempt<Sent> {
  readonly write: Write;
  readonly key: string;
  /** The input that the write was made from. */
  readonly sent: Sent;
}

/** Whether a write may have run although it failed with this error. */
export const mayHaveRun = (error: unknown): boolean =>
  !(error instanceof ApiError) ||
  error.status === 0 ||
  error.keyRefusal === 'in_progress' ||
  (error.status >= 500 && error.keyRefusal !== 'store_unavailable');

/** Whether a repeat that failed with this error says nothing about the first attempt. */
const isInconclusive = (error: unknown): boolean =>
  mayHaveRun(error) ||
  (error instanceof ApiError && (error.status >= 500 || BEFORE_KEY_LOOKUP.includes(error.status)));

const sendKeyed = <Result>(api: Api, write: Write, key: string): Promise<Result> =>
  api<Result>(write.path, {
    ...write,
    headers: { ...write.headers, 'Idempotency-Key': key, Prefer: 'wait=10' },
  });

/**
 * Sends a write with an Idempotency-Key, and keeps both while the outcome is unknown. The write can
 * then be repeated, even after a reload, and still runs once.
 */
export class AttemptKeeper<Sent = undefined> {
  private inMemory: Attempt<Sent> | undefined;

  /** Without a `name` nothing reaches the tab's storage, as suits a write that holds a password. */
  constructor(private readonly name?: string) {}

  /** The attempt whose outcome is unknown. */
  get open(): Attempt<Sent> | undefined {
    return this.name ? (tabStorage.read(this.name) as Attempt<Sent> | undefined) : this.inMemory;
  }

  /** A write that equals the open attempt is a repeat of it, and takes its key. */
  async send<Result>(api: Api, write: Write, sent: Sent): Promise<Result> {
    const { open } = this;
    const isRepeat = open !== undefined && isSameJson(open.write, write);
    const key = isRepeat ? open.key : newKey();
    this.keep({ write, key, sent });
    try {
      const result = await sendKeyed<Result>(api, write, key);
      this.forget();
      return result;
    } catch (error) {
      if (!(isRepeat ? isInconclusive : mayHaveRun)(error)) this.forget();
      throw error;
    }
  }

  /**
   * Repeats the open attempt, so that it can't arrive after a later write. The result is undefined
   * if the server refused it. The caller forgets the attempt once it has acted on the result.
   */
  async repeat(api: Api): Promise<{ sent: Sent; result?: unknown } | undefined> {
    const { open } = this;
    if (!open) return undefined;
    try {
      return { sent: open.sent, result: await sendKeyed(api, open.write, open.key) };
    } catch (error) {
      // A 410 means that it ran, and that its response was not kept.
      if (isInconclusive(error) || (error as ApiError).status === 410) throw error;
      return { sent: open.sent };
    }
  }

  forget(): void {
    this.keep(undefined);
  }

  private keep(attempt: Attempt<Sent> | undefined): void {
    if (!this.name) this.inMemory = attempt;
    else if (attempt) tabStorage.write(this.name, attempt);
    else tabStorage.remove(this.name);
  }
}
