/** When to stop trying. */
export interface RetryOptions {
  /** For all attempts together. Default 60,000. */
  readonly deadlineMs?: number;
  /** For one attempt, with its response's body. Default 30,000. */
  readonly timeoutMs?: number;
  /** Default 10. */
  readonly attempts?: number;
  /** The first wait, which doubles up to 10 s. `Retry-After` makes it longer. Default 250. */
  readonly retryDelayMs?: number;
}

/** What {@link createOnceFetch} takes. */
export interface OnceFetchOptions extends RetryOptions {
  /** Keeps the keys of intents through a reload, such as `sessionStorage`. By default they are in memory. */
  readonly storage?: {
    getItem(name: string): string | null | undefined;
    setItem(name: string, value: string): unknown;
    removeItem(name: string): unknown;
  };
  /** In place of the global `fetch`. */
  readonly fetch?: (input: string | URL | Request, init: RequestInit) => Promise<Response>;
}

/** The options of `fetch`, and those of one write. */
export interface OnceInit extends RequestInit, RetryOptions {
  /** Names what the user means to do, such as `pay:<cart id>`. It keeps its key until the outcome is known. */
  readonly intent?: string;
  /** A key of your own, such as that of a {@link GaveUpError}. With `false`, none is sent, and a `POST` or `PATCH` that may have run is not repeated. */
  readonly key?: string | false;
}

/** A `fetch` whose writes run once. */
export type OnceFetch = (input: string | URL | Request, init?: OnceInit) => Promise<Response>;

/** A response, and its whole body. */
export interface Received {
  readonly response: Response;
  readonly bytes: ArrayBuffer;
}

/** No attempt got a final response, so a write may have run or not. Send it again with the same `key`. */
export class GaveUpError extends Error {
  override readonly name = 'GaveUpError';

  constructor(
    /** Undefined for a read. */
    readonly key: string | undefined,
    /** Of the last attempt, if that got one. */
    readonly response: Response | undefined,
    cause: unknown,
  ) {
    const last = response ? `status ${response.status}` : String(cause);
    super(`The request got no final response. Its last attempt ended with ${last}`, { cause });
  }
}

const KEY_HEADER = 'Idempotency-Key';
const READS = ['GET', 'HEAD', 'OPTIONS'];
const MAX_DELAY_MS = 10_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Gives a `fetch` for any server that honours `Idempotency-Key`. It sends each write with one key until
 * it has a final response, whatever its status, or else rejects with a {@link GaveUpError}.
 */
export function createOnceFetch(options: OnceFetchOptions = {}): OnceFetch {
  const send = createSender(options);
  return async (input, init) => (await send(input, init)).response;
}

/** As {@link createOnceFetch}, with the body at hand: a reload while it is read would lose a known outcome. */
export function createSender(
  options: OnceFetchOptions,
): (...call: Parameters<OnceFetch>) => Promise<Received> {
  const storage = options.storage ?? inMemory();
  return async (input, { intent, key: givenKey, ...init } = {}) => {
    const request = new Request(input, init);
    const headers = new Headers(request.headers);
    const isWrite = !READS.includes(request.method);
    const name = isWrite && intent ? `onceward:${intent}` : undefined;
    const earlierKey = givenKey ?? headers.get(KEY_HEADER) ?? (name && storage.getItem(name));
    const key = isWrite && givenKey !== false ? earlierKey || newKey() : undefined;
    if (key) headers.set(KEY_HEADER, key);
    if (key && name) storage.setItem(name, key);

    // A stream can be read only once, and a form would get a new boundary each time.
    const blob = isWrite ? await request.blob() : undefined;
    const body = typeof init.body === 'string' ? init.body : blob?.size ? blob : null;
    const attempt = async (signal: AbortSignal): Promise<Received> => {
      const response = await (options.fetch ?? fetch)(input, { ...init, headers, body, signal });
      return { response, bytes: await response.clone().arrayBuffer() };
    };
    const isResumed = Boolean(name && earlierKey);
    const isRepeatable = Boolean(key) || !['POST', 'PATCH'].includes(request.method);
    const received = await persist(
      attempt,
      { key, isResumed, isRepeatable, signal: init.signal ?? request.signal },
      options,
      init,
    );
    if (name && storage.getItem(name) === key) storage.removeItem(name);
    return received;
  };
}

interface Sending {
  readonly key?: string;
  /** An attempt before a reload may have run. */
  readonly isResumed: boolean;
  /** A second run would do no harm, or its key prevents one. */
  readonly isRepeatable: boolean;
  readonly signal: AbortSignal;
}

async function persist(
  attempt: (signal: AbortSignal) => Promise<Received>,
  { key, isResumed, isRepeatable, signal }: Sending,
  usual: RetryOptions,
  own: RetryOptions,
): Promise<Received> {
  const setting = (name: keyof RetryOptions, fallback: number): number =>
    own[name] ?? usual[name] ?? fallback;
  const deadline = Date.now() + setting('deadlineMs', 60_000);
  let mayHaveRun = isResumed;
  for (let count = 1; ; count++) {
    let response: Response | undefined;
    let cause: unknown;
    const timeoutMs = Math.min(setting('timeoutMs', 30_000), deadline - Date.now(), MAX_TIMER_MS);
    // Node can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, which then never fires.
    const timeout = new AbortController();
    const timer = setTimeout(
      () => timeout.abort(new DOMException('timed out', 'TimeoutError')),
      timeoutMs,
    );
    try {
      const received = await attempt(AbortSignal.any([signal, timeout.signal]));
      ({ response } = received);
      // A refused sign-in comes before the key is looked up, so it says nothing of an earlier attempt.
      if (key && mayHaveRun && isSignInRefusal(response)) count = Infinity;
      else if (isFinal(response)) return received;
    } catch (error) {
      signal.throwIfAborted();
      cause = error;
    } finally {
      clearTimeout(timer);
    }
    mayHaveRun ||= response?.status !== 429;
    if (mayHaveRun && !isRepeatable) count = Infinity;
    const backoffMs = Math.min(setting('retryDelayMs', 250) * 2 ** (count - 1), MAX_DELAY_MS);
    const waitMs = retryAfterMs(response) + backoffMs * (0.5 + Math.random() / 2);
    if (count >= setting('attempts', 10) || Date.now() + waitMs >= deadline) {
      throw new GaveUpError(key, response, cause);
    }
    await sleep(waitMs, signal);
  }
}

function isFinal({ status, headers }: Response): boolean {
  if (status < 400 || status === 501 || headers.get('Idempotency-Replayed') === 'true') return true;
  return status < 500 && status !== 408 && status !== 429 && !headers.has('Retry-After');
}

function isSignInRefusal({ status, headers }: Response): boolean {
  return (status === 401 || status === 403) && !headers.has('Idempotency-Replayed');
}

/** The header has seconds, or a date. */
function retryAfterMs(response: Response | undefined): number {
  const text = response?.headers.get('Retry-After') ?? '';
  const ms = Number.isNaN(Number(text)) ? Date.parse(text) - Date.now() : Number(text) * 1000;
  return ms > 0 ? ms : 0;
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    // After an abort, the next attempt rejects with its reason.
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(ms, MAX_TIMER_MS));
    signal.addEventListener('abort', wake);
  });
}

/** A random key. It works on plain-http origins too, which lack `crypto.randomUUID`. */
export function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

function inMemory(): NonNullable<OnceFetchOptions['storage']> {
  const keys = new Map<string, string>();
  return {
    getItem: (name) => keys.get(name),
    setItem: (name, key) => keys.set(name, key),
    removeItem: (name) => keys.delete(name),
  };
}
