import { type KeyReading } from '../core/key.js';
import type { Policy } from '../core/policy.js';
import type { Wait } from '../core/waiting-room.js';
import type { Caller } from '../ports/model.js';
import type { Duration } from './settings.js';
/** What names a piece of work for `IdempotencyService.run`, and how it is kept. */
export interface RunOptions {
  /** Such as `invoice.create`. Two operations that share a key each run. */
  operation: string;
  /** Such as a job's id. An empty or missing one throws; the type allows for queues that say so. */
  key: string | number | undefined;
  /** A repeat must bring the same, compared as JSON by meaning. */
  input?: unknown;
  /** Whose key it is. By default that of the request or run around it, else nobody's in `default`. */
  caller?: Caller;
  /** How long the result is replayed, in place of `IDEMPOTENCY_DATA_TTL`. */
  ttl?: Duration;
  /** Seal the result, and never show it to admins. */
  secret?: boolean;
  /** How long a repeat waits for a first call that is still running, before it is refused. */
  wait?: Duration;
  /** Commit by `step`, with no transaction around the work. Needs a ledger. */
  steps?: boolean;
}
interface Run {
  readonly operation: string;
  readonly reading: Exclude<
    KeyReading,
    {
      kind: 'none';
    }
  >;
  readonly policy: Pick<Policy, 'ttlMs' | 'secret' | 'steps'>;
  readonly wait?: Wait;
}
/** Throws for a mistake in the code that calls `run`. A bad key may be data, so it is refused. */
export declare function readRunOptions(options: RunOptions, work: unknown): Run;
export {};
