const FIRST_WAIT_MS = 1_000;
const LONGEST_WAIT_MS = 3_600_000;
const GIVE_UP_AFTER_MS = 24 * 3_600_000;

/**
 * How long to wait after a failure, or undefined to give up. Waiting as long again as it has been
 * failing doubles the waits, and a random part keeps a backlog from coming back all at once.
 */
export function retryDelayMs(failingForMs: number, retryAfter?: string): number | undefined {
  const backoff = Math.min(Math.max(failingForMs, FIRST_WAIT_MS), LONGEST_WAIT_MS);
  const asked = askedWaitMs(retryAfter);
  if (failingForMs >= GIVE_UP_AFTER_MS || asked > GIVE_UP_AFTER_MS) return undefined;
  return Math.ceil(Math.max(backoff * (1 - Math.random() / 4), asked));
}

/** `Retry-After` is a number of seconds or a date. */
function askedWaitMs(header = ''): number {
  const isSeconds = /^\d+(\.\d+)?$/.test(header.trim());
  return (isSeconds ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}
