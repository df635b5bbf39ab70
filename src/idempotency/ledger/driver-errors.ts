const MAX_WRAPPERS = 8;

/** The members under which drivers and the libraries on them keep a code or its error. */
interface Wrapper {
  readonly code?: unknown;
  readonly errno?: unknown;
  readonly originalCode?: unknown;
  readonly cause?: unknown;
  readonly driverError?: unknown;
  readonly original?: unknown;
  readonly meta?: { readonly driverAdapterError?: unknown } | null;
}

/** Whether the error, or one that it wraps, has one of these SQLSTATEs or error numbers. */
export function hasCode(error: unknown, ...codes: readonly unknown[]): boolean {
  for (let depth = 0; depth < MAX_WRAPPERS && typeof error === 'object' && error; depth++) {
    const { code, errno, originalCode, cause, driverError, original, meta } = error as Wrapper;
    if ([code, errno, originalCode].some((one) => codes.includes(one))) return true;
    error = driverError ?? original ?? meta?.driverAdapterError ?? cause;
  }
  return false;
}
