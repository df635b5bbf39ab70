import { ApiError as Refusal, createClient, GaveUpError } from '../../client/index.js';

export const ADMIN_API = '/api/admin';

/** One attempt each: the user decides whether to try again, and `AttemptKeeper` keeps the key. */
const client = createClient({ url: location.origin, attempts: 1, timeoutMs: 60_000 });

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

interface Details {
  readonly message?: string;
  readonly code?: string;
  readonly entry_id?: string;
  readonly schema_name?: string;
  readonly in_bin?: boolean;
  readonly refused?: readonly { key: string; reason: string }[];
}

/** A request that failed. `status` is 0 when no response arrived. */
export class ApiError extends Refusal {
  readonly fieldErrors: readonly FieldError[];
  readonly entry?: BlockingEntry;
  readonly code?: string;

  constructor(...refusal: ConstructorParameters<typeof Refusal>) {
    super(...refusal);
    const {
      message,
      code,
      refused,
      entry_id: id,
      schema_name: type,
      in_bin: inBin,
    } = this.body as Details;
    this.message = message ?? this.message;
    this.fieldErrors =
      refused?.map(({ key, reason }) => ({ field: key, message: reason })) ?? this.errors;
    this.code = code;
    this.entry = id ? { id, type, inBin } : undefined;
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
  const { method, query, headers, body, onReplay } = exchange;
  try {
    return await client.request<Answer>(path, {
      ...{ method, query, headers, body },
      key: headers?.['Idempotency-Key'] ?? false,
      cache: 'no-store',
      onResponse: (response) =>
        response.headers.get('Idempotency-Replayed') === 'true' && onReplay?.(),
    });
  } catch (error) {
    if (error instanceof Refusal) throw new ApiError(error.status, error.body, error.headers);
    if (!(error instanceof GaveUpError)) throw error;
    throw error.response ? toError(error.response, await error.response.text()) : noResponse();
  }
}

export const noResponse = (): ApiError =>
  new ApiError(0, { error: 'The server did not answer. Check your connection and try again.' });

export function toError(response: Pick<Response, 'status' | 'headers'>, text: string): ApiError {
  const { status, body, headers } = Refusal.from(response, text);
  return new ApiError(status, body, headers);
}
