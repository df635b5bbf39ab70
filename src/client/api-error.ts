/** One field at fault. */
export interface FieldError {
  /** Its path, such as `title` or `body.2.image`. */
  readonly field: string;
  readonly message: string;
  /** For programs, such as `required`, `unique` or `min`. */
  readonly code: string;
}

/** The JSON of an error. Some routes add members, such as `entry_id`. */
export interface ErrorBody {
  readonly error?: string;
  readonly errors?: readonly FieldError[];
  readonly [member: string]: unknown;
}

/** The server has refused the request. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    readonly body: ErrorBody = {},
    readonly headers: Headers = new Headers(),
  ) {
    super(body.error ?? `The server answered with status ${status}.`);
  }

  /** A proxy's error page is not JSON, and gives an error with only its status. */
  static from({ status, headers }: Pick<Response, 'status' | 'headers'>, text: string): ApiError {
    try {
      return new ApiError(status, { ...(JSON.parse(text) as ErrorBody) }, headers);
    } catch {
      return new ApiError(status, {}, headers);
    }
  }

  /** The fields at fault, if validation failed or a unique value is taken. */
  get errors(): readonly FieldError[] {
    return this.body.errors ?? [];
  }

  /** Why its `Idempotency-Key` was refused, if it was. `answer_not_kept` means that the write has run. */
  get keyRefusal(): string | null {
    return this.headers.get('Idempotency-Error');
  }
}
