export const ADMIN_API = '/api/admin';
const TIMEOUT_MS = 60_000;

export interface FieldError {
  readonly field: string;
  readonly message: string;
}

/** The entry that a request was refused for. */
interface BlockingEntry {
  readonly id: string;
  /** Absent where the request itself names the type. */
  readonly type?: string;
  readonly inBin?: boolean;
}

/** A request that failed. `status` is 0 when no response arrived. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly fieldErrors: readonly FieldError[] = [],
    readonly headers = new Headers(),
    readonly entry?: BlockingEntry,
    readonly code?: string,
  ) {
    super(message);
  }

  /** Why the request's Idempotency-Key was refused, if it was. */
  get keyRefusal(): string | null {
    return this.headers.get('Idempotency-Error');
  }
}

export const hasStatus = (error: unknown, status: number): error is ApiError =>
  error instanceof ApiError && error.status === status;

/** For a `catch` to which "not found" is a normal result. */
export function unlessNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

export const ifMatch = (version: number): Record<string, string> => ({
  'If-Match': `"${version}"`,
});

export interface Exchange {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly query?: Readonly<Record<string, string | number | readonly string[] | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  /** Called if the response is the stored one of an earlier request with this key. */
  readonly onReplay?: () => void;
}

/** One JSON request, without credentials. Throws an `ApiError` unless it succeeds. */
export async function send<Answer>(path: string, exchange: Exchange = {}): Promise<Answer> {
  const { response, text } = await transfer(path, exchange);
  if (!response.ok) throw toError(response, text);
  if (response.headers.get('Idempotency-Replayed') === 'true') exchange.onReplay?.();
  return (text ? JSON.parse(text) : undefined) as Answer;
}

async function transfer(
  path: string,
  { method = 'GET', query = {}, headers, body }: Exchange,
): Promise<{ response: Response; text: string }> {
  const url = new URL(path, location.origin);
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value ?? []].flat()) url.searchParams.append(name, String(each));
  }
  try {
    const response = await fetch(url, {
      method,
      headers: { 'Content-Type': 'application/json', ...headers },
      body: body === undefined ? null : JSON.stringify(body),
      cache: 'no-store',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { response, text: await response.text() };
  } catch {
    throw noResponse();
  }
}

export const noResponse = (): ApiError =>
  new ApiError(0, 'The server did not answer. Check your connection and try again.');

export function toError(
  { status, headers }: Pick<Response, 'status' | 'headers'>,
  text: string,
): ApiError {
  const fallback = `The server answered with status ${status}.`;
  try {
    const body = JSON.parse(text) as {
      error?: string;
      message?: string;
      code?: string;
      errors?: FieldError[];
      entry_id?: string;
      schema_name?: string;
      in_bin?: boolean;
      refused?: { key: string; reason: string }[];
    };
    const refused = body.refused?.map(({ key, reason }) => ({ field: key, message: reason }));
    const message = body.message ?? body.error ?? fallback;
    const errors = body.errors ?? refused;
    const { entry_id: id, schema_name: type, in_bin: inBin } = body;
    return new ApiError(
      status,
      message,
      errors,
      headers,
      id ? { id, type, inBin } : undefined,
      body.code,
    );
  } catch {
    return new ApiError(status, fallback, [], headers);
  }
}
