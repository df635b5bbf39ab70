export const MINUTE_MS = 60_000;
export const WINDOW_MINUTES = 60;

export interface Counts {
  first_runs: number;
  replays: number;
  refusals: number;
}

/** One tenant's counts for one minute. */
export interface ActivityRow extends Counts {
  tenant_id: string;
  /** Minutes since 1970. */
  minute: number;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    idempotency_activity: ActivityRow;
  }
}

export const NO_COUNTS: Readonly<Counts> = { first_runs: 0, replays: 0, refusals: 0 };

export const currentMinute = (): number => Math.floor(Date.now() / MINUTE_MS);

/** The oldest minute of the hour that ends with the current one. */
export const oldestMinute = (): number => currentMinute() - WINDOW_MINUTES + 1;
